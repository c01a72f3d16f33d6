"""A small binding for reading objects with the kubernetes provider, whose prebuilt package is slow to import."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ._provider import Provider
from .arguments import DataSource
from .framework import Construct
from .values import Value


class LookupProvider(Provider):
    SOURCE = "hashicorp/kubernetes"
    VERSION = ">= 2.38.0"

    def __init__(self, scope: Construct, id: str, *, alias: str, settings: Mapping[str, Any]) -> None:
        super().__init__(scope, id, alias, settings)


@dataclass(frozen=True, kw_only=True)
class DataResources(DataSource):
    TYPE = "kubernetes_resources"
    api_version: Value
    kind: Value
    field_selector: Value | None = None
    label_selector: Value | None = None
    namespace: Value | None = None
    objects: Value | None = None
