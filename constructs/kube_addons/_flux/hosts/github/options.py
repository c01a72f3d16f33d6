"""Where Flux syncs from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from ...._git.url import DEFAULT_KNOWN_HOSTS, normalize_git_url
from ...._options import checks
from ...._options.errors import ConfigError
from ...._options.tokens import is_token

if TYPE_CHECKING:
    from kube_addons_providers.framework import TerraformProvider


@dataclass(frozen=True, kw_only=True)
class GitRepository:
    """A repository on any host. You add the public key and commit the files, which are outputs."""

    url: str = field(repr=False)
    branch: str = "main"
    known_hosts: str | Sequence[str] = field(default=DEFAULT_KNOWN_HOSTS, repr=False)

    def _check(self) -> None:
        normalize_git_url(self.url)
        checks.git_ref("branch", self.branch)

    def _url(self, over_ssh: bool) -> str:
        return normalize_git_url(self.url)


@dataclass(frozen=True, kw_only=True)
class GitHubRepository:
    """A repository on GitHub or GitHub Enterprise, which gets the deploy key and files. See docs/flux.md."""

    owner: str
    name: str
    branch: str = "main"
    create: bool = False
    visibility: Literal["private", "internal", "public"] = "private"
    create_branch: bool | None = None
    commit: bool = True
    commit_author: str | None = None
    commit_email: str | None = None
    commit_message: str | None = None
    deploy_key_title: str | None = None
    deploy_key_writable: bool | None = None
    base_url: str | None = field(default=None, repr=False)
    ssh_host: str | None = None
    known_hosts: str | Sequence[str] = field(default=DEFAULT_KNOWN_HOSTS, repr=False)
    token: str | None = field(default=None, repr=False)
    provider: "TerraformProvider | None" = field(default=None, repr=False)

    def _check(self) -> None:
        checks.matches("owner", self.owner, r"[A-Za-z0-9][-\w]{0,38}", "a GitHub user or organization")
        name = r"(?!\.\.?$|.*\.git$)[-\w.]{1,100}"
        checks.matches("name", self.name, name, "the repository's name, without its owner or '.git'")
        checks.git_ref("branch", self.branch)
        checks.one_of("visibility", self.visibility, ("private", "internal", "public"))
        checks.flag("create", self.create)
        checks.flag("commit", self.commit)
        for option in ("create_branch", "deploy_key_writable"):
            if getattr(self, option) is not None:
                checks.flag(option, getattr(self, option))
        for option in ("commit_author", "commit_email", "commit_message", "deploy_key_title"):
            if (value := getattr(self, option)) is not None:
                # Git trims these, and the plan would never settle.
                checks.matches(option, value, r"(?s)\S(?:.*\S)?", "text with no white space at either end")
        for option in ("commit_author", "commit_email"):
            checks.matches(option, getattr(self, option) or "-", r"[^<>\n]+", "one line with no '<' or '>'")
        if (self.commit_author is None) != (self.commit_email is None):
            raise ConfigError("commit_author and commit_email go together; pass both.")
        if self.visibility != "private" and not self.create:
            raise ConfigError("visibility applies to a new repository; pass create=True or drop it.")
        if self.create_branch and (self.create or self.provider):
            raise ConfigError("create_branch is for an existing repository with no provider=; drop it.")
        if self.base_url is not None:
            checks.url("base_url", self.base_url, "https", "http")
        if self.ssh_host is not None:
            checks.matches("ssh_host", self.ssh_host, r"[-A-Za-z0-9.]+(?::\d{1,5})?", "'host' or 'host:port'")
            checks.url("ssh_host, as a URL,", f"ssh://{self.ssh_host}", "ssh")
        if self.provider is not None and getattr(self.provider, "terraform_resource_type", None) != "github":
            raise ConfigError("provider is not a GithubProvider; pass the provider itself.")
        if self.token is not None:
            checks.secret("token", self.token)
            if self.provider:
                raise ConfigError("token has no effect with provider=; set it on that provider.")
        if is_token(self.base_url) and self.ssh_host is None:
            raise ConfigError("base_url is a token, from which no host can be read; pass ssh_host too.")

    @property
    def _is_enterprise(self) -> bool:
        if self.base_url is None or is_token(self.base_url):
            return self.base_url is not None
        return urlsplit(self.base_url).hostname not in ("api.github.com", "github.com")

    @property
    def _web_url(self) -> str:
        return str(self.base_url).rstrip("/").removesuffix("/api/v3") if self._is_enterprise else "https://github.com"

    @property
    def _makes_branch(self) -> bool:
        if self.create_branch is not None:
            return self.create_branch
        # Terraform must know at plan time whether the branch exists.
        plain = not any(map(is_token, (self.owner, self.name, self.branch)))
        return plain and self.commit and not (self.create or self.provider or self.branch in ("main", "master"))

    def _url(self, over_ssh: bool) -> str:
        origin = f"ssh://git@{self.ssh_host or urlsplit(self._web_url).hostname}" if over_ssh else self._web_url
        return f"{origin}/{self.owner}/{self.name}.git"
