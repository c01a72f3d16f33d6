"""Binding for the hashicorp/http provider."""

from collections.abc import Mapping
from dataclasses import dataclass

from kube_addons_providers.framework import Construct

from ._provider import Provider
from .arguments import DataSource
from .values import Value


class HttpProvider(Provider):
    SOURCE = "hashicorp/http"
    VERSION = "~> 3.6"

    def __init__(self, scope: Construct, id: str, *, alias: str | None = None) -> None:
        super().__init__(scope, id, alias, {})


@dataclass(frozen=True, kw_only=True)
class DataHttp(DataSource):
    TYPE = "http"
    url: Value
    request_timeout_ms: int
    retry: Mapping[str, int]
    request_headers: Mapping[str, Value] | None = None
