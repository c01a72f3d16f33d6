"""The options of a repository on GitHub."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ...._options import checks
from ...._options.errors import ConfigError
from ...._options.tokens import is_token
from ..hosted import HostedRepository, check_hosted


@dataclass(frozen=True, kw_only=True)
class GitHubRepository(HostedRepository):
    """A repository on GitHub or GitHub Enterprise, which gets the deploy key and files. See docs/flux-git.md."""

    owner: str
    name: str


def check_repository(repository: GitHubRepository) -> None:
    checks.matches("owner", repository.owner, r"[A-Za-z0-9][-\w]{0,38}", "a GitHub user or organization")
    name = r"(?!\.\.?$|.*\.git$)[-\w.]{1,100}"
    checks.matches("name", repository.name, name, "the repository's name, without its owner or '.git'")
    check_hosted(repository, "github")
    if repository.create_branch and (repository.create or repository.provider):
        raise ConfigError("create_branch is for an existing repository with no provider=; drop it.")


@dataclass(frozen=True)
class Server:
    web: str
    api: str
    ssh_user: str = "git"


GITHUB_COM = Server("https://github.com", "https://api.github.com")


def server_of(repository: GitHubRepository) -> Server:
    url = repository.base_url
    host = "" if url is None or is_token(url) else urlsplit(url).hostname or ""
    if url is None or host in ("api.github.com", "github.com"):
        return GITHUB_COM
    if cloud := re.fullmatch(r"(?:api\.)?([^.]+)\.ghe\.com", host):
        return Server(f"https://{cloud[1]}.ghe.com", f"https://api.{cloud[1]}.ghe.com", ssh_user=cloud[1])
    web = url.rstrip("/").removesuffix("/api/v3")
    return Server(web, f"{web}/api/v3")
