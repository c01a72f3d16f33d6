"""Bindings for what the library reads with the Google provider, whose prebuilt package is slow to import."""

from dataclasses import dataclass

from kube_addons_providers.framework import Construct

from ._provider import Provider
from .arguments import DataSource
from .values import Value

CLIENT_CONFIG = "google_client_config"


class GoogleProvider(Provider):
    SOURCE = "hashicorp/google"
    VERSION = "~> 7.33"

    def __init__(self, scope: Construct, id: str, *, alias: str | None = None) -> None:
        super().__init__(scope, id, alias, {})


@dataclass(frozen=True, kw_only=True)
class DataContainerCluster(DataSource):
    TYPE = "google_container_cluster"
    project: Value
    location: Value
    name: Value
