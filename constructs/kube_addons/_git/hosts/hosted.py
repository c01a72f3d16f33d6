"""The options that all hosts share to which Terraform talks."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from kube_addons_providers.framework import TerraformProvider

from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.kinds import GitRef, Secret
from ..._options.tokens import is_token
from ..url import DEFAULT_KNOWN_HOSTS, KnownHosts

USUAL_BRANCHES = ("main", "master")
"""If one of these is missing, the repository more likely has the other than needs a new one."""
# Git trims white space, and the plan would never settle.
Trimmed = Annotated[str, r"(?s)\S(?:.*\S)?", "text with no white space at either end"]
Person = Annotated[str, r"(?!\s)[^<>\n]+(?<!\s)", "one line with no '<' or '>', and no white space at either end"]


@dataclass(frozen=True, kw_only=True)
class HostedRepository:
    branch: GitRef = "main"
    create: bool = False
    visibility: Literal["private", "internal", "public"] = "private"
    create_branch: bool | None = None
    commit: bool = True
    commit_author: Person | None = None
    commit_email: Person | None = None
    commit_message: Trimmed | None = None
    deploy_key: bool = True
    deploy_key_title: Trimmed | None = None
    deploy_key_writable: bool | None = None
    base_url: Annotated[str, checks.url_with("https", "http")] | None = field(default=None, repr=False)
    ssh_host: Annotated[str, r"[-A-Za-z0-9.]+(?::\d{1,5})?", "'host' or 'host:port'"] | None = None
    known_hosts: KnownHosts = field(default=DEFAULT_KNOWN_HOSTS, repr=False)
    token: Secret | None = field(default=None, repr=False)
    provider: Annotated[TerraformProvider | None, checks.later] = field(default=None, repr=False)

    def _check_for(self, provider_name: str) -> None:
        checks.both_or_neither(commit_author=self.commit_author, commit_email=self.commit_email)
        if self.visibility != "private" and not self.create:
            raise ConfigError("visibility applies to a new repository; pass create=True or drop it.")
        if self.ssh_host is not None:
            checks.url("ssh_host, as a URL,", f"ssh://{self.ssh_host}", "ssh")
        if self.provider is not None and getattr(self.provider, "terraform_resource_type", None) != provider_name:
            raise ConfigError(f"provider is not a {provider_name.title()}Provider; pass the provider itself.")
        if self.token is not None and self.provider:
            raise ConfigError("token has no effect with provider=; set it on that provider.")
        if is_token(self.base_url) and self.ssh_host is None:
            raise ConfigError("base_url is a Terraform value, from which no host can be read; pass ssh_host too.")
