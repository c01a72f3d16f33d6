"""Small bindings for the github data sources that every cluster of a fleet has. Prebuilt ones cost calls into Node."""

from ._base import Blocks, DataSource, Dependencies
from .framework import TerraformProvider

__all__ = ["DataBranch", "DataDeployKeys", "DataRepository", "DataRepositoryFile"]


class DataRepository(DataSource):
    TYPE = "github_repository"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies = (),
        name: str,
        count: str | None = None,
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, {"name": name, **({"count": count} if count else {})})


class DataDeployKeys(DataSource):
    TYPE = "github_repository_deploy_keys"

    def __init__(self, blocks: Blocks, id: str, *, provider: TerraformProvider, count: str, repository: str) -> None:
        super().__init__(blocks, id, provider, (), {"count": count, "repository": repository})


class DataBranch(DataSource):
    TYPE = "github_branch"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies,
        repository: str,
        branch: str,
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, {"repository": repository, "branch": branch})


class DataRepositoryFile(DataSource):
    TYPE = "github_repository_file"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        provider: TerraformProvider,
        depends_on: Dependencies,
        repository: str,
        branch: str,
        file: str,
    ) -> None:
        super().__init__(blocks, id, provider, depends_on, {"repository": repository, "branch": branch, "file": file})
