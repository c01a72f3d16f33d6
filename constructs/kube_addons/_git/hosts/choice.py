"""The one place that lists the hosts."""

from collections.abc import Callable
from typing import Any

from ..._options.errors import located
from .github.host import GitHubHost
from .github.options import GitHubRepository
from .gitlab.host import GitLabHost
from .gitlab.options import GitLabRepository
from .host import Host
from .plain import GitRepository, PlainHost

AnyGitRepository = GitHubRepository | GitLabRepository | GitRepository

HOSTS: dict[type, Callable[[Any], Host]] = {
    GitHubRepository: GitHubHost,
    GitLabRepository: GitLabHost,
    GitRepository: PlainHost,
}
FILE_TYPES = ("github_repository_file", "gitlab_repository_file")
"""The resources by which those hosts commit."""


def host_of(repository: AnyGitRepository) -> Host:
    with located("repository"):
        return next(host(repository) for kind, host in HOSTS.items() if isinstance(repository, kind))
