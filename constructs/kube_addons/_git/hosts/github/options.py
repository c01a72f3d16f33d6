"""The options of a repository on GitHub."""

import re
from dataclasses import dataclass
from typing import Annotated
from urllib.parse import urlsplit

from ...._options.errors import ConfigError
from ...._options.tokens import is_token
from ..hosted import HostedRepository


@dataclass(frozen=True, kw_only=True)
class GitHubRepository(HostedRepository):
    """A repository on GitHub or GitHub Enterprise, which gets the deploy key and files. See docs/flux-git.md."""

    owner: Annotated[str, r"[A-Za-z0-9][-\w]{0,38}", "a GitHub user or organization"]
    name: Annotated[str, r"(?!\.\.?$|.*\.git$)[-\w.]{1,100}", "the repository's name, without its owner or '.git'"]

    def _check_together(self) -> None:
        self._check_for("github")
        if self.create_branch and (self.create or self.provider):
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
