"""Bindings for three data sources of the Google provider, whose prebuilt package is slow to import."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, Unpack

from kube_addons_providers.framework import Construct, TerraformProvider

from ._base import Blocks, DataSource, Dependencies, Provider

__all__ = ["DataClientConfig", "DataContainerCluster", "DataStorageObjectContent", "GoogleProvider"]


class GoogleProvider(Provider):
    SOURCE = "hashicorp/google"
    VERSION = "~> 7.33"

    def __init__(self, scope: Construct, id: str, *, alias: str | None = None) -> None:
        super().__init__(scope, id, alias, {})


class DataClientConfig(DataSource):
    TYPE = "google_client_config"

    def __init__(self, blocks: Blocks, id: str, *, provider: TerraformProvider | None = None) -> None:
        super().__init__(blocks, id, provider, (), {})


class ContainerClusterArguments(TypedDict):
    project: str
    location: str
    name: str
    lifecycle: NotRequired[Mapping[str, Any]]


class DataContainerCluster(DataSource):
    TYPE = "google_container_cluster"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider | None = None,
        depends_on: Dependencies = (),
        **arguments: Unpack[ContainerClusterArguments],
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, arguments)


class StorageObjectArguments(TypedDict):
    bucket: str
    name: str
    lifecycle: NotRequired[Mapping[str, Any]]


class DataStorageObjectContent(DataSource):
    TYPE = "google_storage_bucket_object_content"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider | None = None,
        **arguments: Unpack[StorageObjectArguments],
    ) -> None:
        super().__init__(blocks, id, provider, (), arguments)
