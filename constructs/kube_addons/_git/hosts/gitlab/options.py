"""The options of a project on GitLab."""

from dataclasses import dataclass

from ...._options import checks
from ...._options.errors import ConfigError
from ..hosted import HostedRepository, check_hosted


@dataclass(frozen=True, kw_only=True)
class GitLabRepository(HostedRepository):
    """A project on GitLab.com or a self-managed GitLab, which gets the deploy key and files. See docs/flux-git.md."""

    project: str


def check_repository(repository: GitLabRepository) -> None:
    allowed = "the project's path, such as 'group/subgroup/name', with no host or '.git'"
    checks.matches("project", repository.project, r"(?!.*\.git$)\w[-\w.]*(?:/[\w.][-\w.]*)+", allowed)
    check_hosted(repository, "gitlab")
    if repository.create:
        checks.known("project", repository.project, "create=True looks up its group at plan time")
        if repository.create_branch:
            raise ConfigError("create_branch is for an existing repository; drop it.")


def server_of(repository: GitLabRepository) -> str:
    """The address of its web pages."""
    return (repository.base_url or "https://gitlab.com").rstrip("/").removesuffix("/api/v4")
