"""Any Git host, to which Terraform never talks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..._options import checks
from ..url import DEFAULT_KNOWN_HOSTS, normalize_git_url
from .host import EVERY_METHOD


@dataclass(frozen=True, kw_only=True)
class GitRepository:
    """A repository on any host. You add the public key and commit the files, which are outputs."""

    url: str = field(repr=False)
    branch: str = "main"
    known_hosts: str | Sequence[str] = field(default=DEFAULT_KNOWN_HOSTS, repr=False)


class PlainHost:
    methods = EVERY_METHOD
    commits = False
    app_api_url: str | None = None

    def __init__(self, repository: GitRepository) -> None:
        self._url = normalize_git_url(repository.url)
        checks.git_ref("branch", repository.branch)
        self.branch, self.known_hosts = repository.branch, repository.known_hosts

    def url(self, *, over_ssh: bool) -> str:
        return self._url

    def publisher(self, owner: object, folder: str) -> None:
        return None
