"""The options of a project on GitLab."""

from dataclasses import dataclass
from typing import Annotated

from ...._options import checks
from ...._options.errors import ConfigError
from ..hosted import HostedRepository

_PATH = r"(?!.*\.git$)\w[-\w.]*(?:/[\w.][-\w.]*)+"


@dataclass(frozen=True, kw_only=True)
class GitLabRepository(HostedRepository):
    """A project on GitLab.com or a self-managed GitLab, which gets the deploy key and files. See docs/flux-git.md."""

    project: Annotated[str, _PATH, "the project's path, such as 'group/subgroup/name', with no host or '.git'"]

    def _check_together(self) -> None:
        self._check_for("gitlab")
        if self.create:
            checks.known("project", self.project, "create=True looks up its group at plan time")
            if self.create_branch:
                raise ConfigError("create_branch is for an existing repository; drop it.")


def server_of(repository: GitLabRepository) -> str:
    """The address of its web pages."""
    return (repository.base_url or "https://gitlab.com").rstrip("/").removesuffix("/api/v4")
