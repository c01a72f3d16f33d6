"""Small bindings for the github data sources. Each prebuilt one would add to the time of an import."""

from dataclasses import dataclass

from .arguments import DataSource
from .values import Value


@dataclass(frozen=True, kw_only=True)
class DataRepository(DataSource):
    TYPE = "github_repository"
    name: Value


@dataclass(frozen=True, kw_only=True)
class DataDeployKeys(DataSource):
    TYPE = "github_repository_deploy_keys"
    repository: Value


@dataclass(frozen=True, kw_only=True)
class DataBranch(DataSource):
    TYPE = "github_branch"
    repository: Value
    branch: Value


@dataclass(frozen=True, kw_only=True)
class DataRepositoryFile(DataSource):
    TYPE = "github_repository_file"
    repository: Value
    branch: Value
    file: Value
