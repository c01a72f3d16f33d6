"""Small bindings for the github data sources that every cluster of a fleet has. Prebuilt ones cost calls into Node."""

from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict, Unpack

from kube_addons_providers.framework import TerraformProvider

from ._base import Blocks, DataSource, Dependencies

__all__ = ["DataBranch", "DataDeployKeys", "DataRepository", "DataRepositoryFile"]


class RepositoryArguments(TypedDict):
    name: str
    count: NotRequired[str]
    lifecycle: NotRequired[Mapping[str, Any]]


class DataRepository(DataSource):
    TYPE = "github_repository"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies = (),
        **arguments: Unpack[RepositoryArguments],
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, arguments)


class DeployKeysArguments(TypedDict):
    repository: str
    count: str


class DataDeployKeys(DataSource):
    TYPE = "github_repository_deploy_keys"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies = (),
        **arguments: Unpack[DeployKeysArguments],
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, arguments)


class BranchArguments(TypedDict):
    repository: str
    branch: str


class DataBranch(DataSource):
    TYPE = "github_branch"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies = (),
        **arguments: Unpack[BranchArguments],
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, arguments)


class RepositoryFileArguments(TypedDict):
    repository: str
    branch: str
    file: str


class DataRepositoryFile(DataSource):
    TYPE = "github_repository_file"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies = (),
        **arguments: Unpack[RepositoryFileArguments],
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, arguments)
