"""Binding for the hashicorp/http provider."""

from collections.abc import Mapping
from typing import Any, Required, TypedDict, Unpack

from kube_addons_providers.framework import Construct, TerraformProvider

from ._base import Blocks, DataSource, Provider

__all__ = ["DataHttp", "HttpProvider"]


class HttpProvider(Provider):
    SOURCE = "hashicorp/http"
    VERSION = "~> 3.6"

    def __init__(self, scope: Construct, id: str, *, alias: str | None = None) -> None:
        super().__init__(scope, id, alias, {})


class HttpArguments(TypedDict, total=False):
    url: Required[str]
    request_timeout_ms: int
    retry: Mapping[str, int]
    lifecycle: Mapping[str, Any]


class DataHttp(DataSource):
    TYPE = "http"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider | None = None,
        **arguments: Unpack[HttpArguments],
    ) -> None:
        super().__init__(blocks, id, provider, (), arguments)
