"""Bindings for the gitlabhq/gitlab provider. Each argument is in every release of its range."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ._provider import Provider
from .arguments import DataSource, Resource
from .framework import Construct
from .values import Value


class GitlabProvider(Provider):
    SOURCE = "gitlabhq/gitlab"
    VERSION = ">= 16.4.1, < 20.0.0"

    def __init__(self, scope: Construct, id: str, *, alias: str, settings: Mapping[str, Any]) -> None:
        super().__init__(scope, id, alias, settings)


@dataclass(frozen=True, kw_only=True)
class Project(Resource):
    TYPE = "gitlab_project"
    name: Value
    path: Value
    namespace_id: int | Value
    description: Value
    visibility_level: Value
    default_branch: Value
    initialize_with_readme: bool
    skip_wait_for_default_branch_protection: bool
    archived: bool
    archive_on_destroy: bool


@dataclass(frozen=True, kw_only=True)
class DeployKey(Resource):
    TYPE = "gitlab_deploy_key"
    project: Value
    title: Value
    key: Value
    can_push: bool


@dataclass(frozen=True, kw_only=True)
class RepositoryFile(Resource):
    TYPE = "gitlab_repository_file"
    project: Value
    branch: Value
    file_path: Value
    content: Value
    encoding: Literal["text"]
    overwrite_on_create: bool
    author_name: Value | None
    author_email: Value | None
    commit_message: Value | None = None
    create_commit_message: Value | None = None
    update_commit_message: Value | None = None
    delete_commit_message: Value | None = None
    start_branch: Value | None = None


@dataclass(frozen=True, kw_only=True)
class DataCurrentUser(DataSource):
    TYPE = "gitlab_current_user"


@dataclass(frozen=True, kw_only=True)
class DataGroup(DataSource):
    TYPE = "gitlab_group"
    full_path: Value


@dataclass(frozen=True, kw_only=True)
class DataProjects(DataSource):
    TYPE = "gitlab_projects"
    search: Value
    group_id: int | Value
    owned: bool | Value


@dataclass(frozen=True, kw_only=True)
class DataProjectBranches(DataSource):
    TYPE = "gitlab_project_branches"
    project: Value


@dataclass(frozen=True, kw_only=True)
class DataRepositoryTree(DataSource):
    TYPE = "gitlab_repository_tree"
    project: Value
    ref: Value
    path: Value


@dataclass(frozen=True, kw_only=True)
class DataRepositoryFile(DataSource):
    TYPE = "gitlab_repository_file"
    project: Value
    ref: Value
    file_path: Value
