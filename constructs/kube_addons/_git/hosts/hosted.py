"""The options that all hosts share to which Terraform talks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.tokens import is_token
from ..url import DEFAULT_KNOWN_HOSTS

if TYPE_CHECKING:
    from kube_addons_providers.framework import TerraformProvider

USUAL_BRANCHES = ("main", "master")
"""If one of these is missing, the repository more likely has the other than needs a new one."""


@dataclass(frozen=True, kw_only=True)
class HostedRepository:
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


def check_hosted(repository: HostedRepository, provider_name: str) -> None:
    checks.git_ref("branch", repository.branch)
    checks.one_of("visibility", repository.visibility, ("private", "internal", "public"))
    checks.flag("create", repository.create)
    checks.flag("commit", repository.commit)
    for option in ("create_branch", "deploy_key_writable"):
        if getattr(repository, option) is not None:
            checks.flag(option, getattr(repository, option))
    for option in ("commit_author", "commit_email", "commit_message", "deploy_key_title"):
        if (value := getattr(repository, option)) is not None:
            # Git trims these, and the plan would never settle.
            checks.matches(option, value, r"(?s)\S(?:.*\S)?", "text with no white space at either end")
    for option in ("commit_author", "commit_email"):
        checks.matches(option, getattr(repository, option) or "-", r"[^<>\n]+", "one line with no '<' or '>'")
    if (repository.commit_author is None) != (repository.commit_email is None):
        raise ConfigError("commit_author and commit_email go together; pass both.")
    if repository.visibility != "private" and not repository.create:
        raise ConfigError("visibility applies to a new repository; pass create=True or drop it.")
    if repository.base_url is not None:
        checks.url("base_url", repository.base_url, "https", "http")
    if repository.ssh_host is not None:
        checks.matches("ssh_host", repository.ssh_host, r"[-A-Za-z0-9.]+(?::\d{1,5})?", "'host' or 'host:port'")
        checks.url("ssh_host, as a URL,", f"ssh://{repository.ssh_host}", "ssh")
    provider = repository.provider
    if provider is not None and getattr(provider, "terraform_resource_type", None) != provider_name:
        raise ConfigError(f"provider is not a {provider_name.title()}Provider; pass the provider itself.")
    if repository.token is not None:
        checks.secret("token", repository.token)
        if provider:
            raise ConfigError("token has no effect with provider=; set it on that provider.")
    if is_token(repository.base_url) and repository.ssh_host is None:
        raise ConfigError("base_url is a Terraform value, from which no host can be read; pass ssh_host too.")
