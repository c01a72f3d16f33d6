"""The one place that lists the hosts."""

from collections.abc import Callable
from typing import Any

from ..._options import checks
from ..._options.errors import located
from .github.host import GitHubHost
from .github.options import GitHubRepository
from .host import Host
from .plain import GitRepository, PlainHost

AnyRepository = GitHubRepository | GitRepository

_HOSTS: dict[type, Callable[[Any], Host]] = {GitHubRepository: GitHubHost, GitRepository: PlainHost}


def host_of(repository: AnyRepository) -> Host:
    checks.instance("repository", repository, *_HOSTS)
    with located("repository"):
        return next(host(repository) for kind, host in _HOSTS.items() if isinstance(repository, kind))
