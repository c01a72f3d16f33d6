"""Small bindings for the github data sources that every cluster of a fleet has. Prebuilt ones cost calls into Node."""

from ._base import Blocks, DataSource
from .framework import TerraformProvider

__all__ = ["DataDeployKeys", "DataRepository"]


class DataRepository(DataSource):
    TYPE = "github_repository"

    def __init__(self, blocks: Blocks, id: str, *, provider: TerraformProvider, count: str, name: str) -> None:
        super().__init__(blocks, id, provider, (), {"count": count, "name": name})


class DataDeployKeys(DataSource):
    TYPE = "github_repository_deploy_keys"

    def __init__(self, blocks: Blocks, id: str, *, provider: TerraformProvider, count: str, repository: str) -> None:
        super().__init__(blocks, id, provider, (), {"count": count, "repository": repository})
