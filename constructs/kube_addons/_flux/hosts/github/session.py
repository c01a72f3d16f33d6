"""One add-on's provider for a repository, and its place in the line of changes to that repository."""

import os
from weakref import WeakKeyDictionary

from kube_addons_providers import github
from kube_addons_providers.arguments import DataSource
from kube_addons_providers.elements import Element, for_cdktf
from kube_addons_providers.framework import TerraformProvider, TerraformStack
from kube_addons_providers.values import Value

from ...._kube.addon_site import AddonSite
from ...._options.errors import ConfigError
from ...._options.tokens import is_token
from ...._terraform.naming import terraform_name
from ...._terraform.site import Dependencies
from ...._terraform.templates import optional_template, template
from .options import GitHubRepository, server_of

_steps: WeakKeyDictionary[TerraformStack, dict[str, list[Element]]] = WeakKeyDictionary()
"""By stack and repository. GitHub refuses commits that overlap, also those of two clusters."""
_users: WeakKeyDictionary[TerraformStack, dict[str, AddonSite]] = WeakKeyDictionary()
"""By stack and alias, the add-on that has that provider."""


class Session:
    def __init__(self, site: AddonSite, repository: GitHubRepository) -> None:
        self.site, self.repository = site, repository
        self.full_name = f"{repository.owner}/{repository.name}"
        self.identity = f"{server_of(repository).web}/{self.full_name}".lower()
        self.owner, self.name, self.branch = map(template, (repository.owner, repository.name, repository.branch))
        self.provider = repository.provider or self._own_provider()
        self.steps = _steps.setdefault(site.stack, {}).setdefault(self.identity, []) if site.enabled else []
        """Append each step, after making it wait for ``done``."""

    @property
    def done(self) -> Dependencies:
        return [*self.site.depends_on, *self.steps[-1:]]

    def look_up(self, id: str, arguments: DataSource, *, after: Dependencies = ()) -> Element:
        return self.site.declare(id, arguments, provider=self.provider, depends_on=after)

    def new_provider(
        self, id: str, *, owner: Value | None = None, organization: Value | None = None, alias: str | None = None
    ) -> TerraformProvider:
        # The provider adds this path by itself.
        api = server_of(self.repository).api.removesuffix("/api/v3")
        settings = {
            "owner": owner,
            "organization": organization,
            "base_url": self.repository.base_url and template(f"{api}/"),
            "token": optional_template(self.repository.token),
        }
        alias = alias or self.site.name_of(id)
        return self.site.own(github.GithubProvider(self.site.construct, id, alias=alias, **for_cdktf(settings)))

    def _own_provider(self) -> TerraformProvider:
        repository = self.repository
        for variable in ("GITHUB_ORGANIZATION", "GITHUB_OWNER"):
            ambient = os.environ.get(variable) or repository.owner
            if ambient.lower() != repository.owner.lower() and not is_token(repository.owner):
                raise ConfigError(f"{variable} is {ambient!r} and would override owner={repository.owner!r}; unset it.")
        if repository.token is not None:
            self.site.warn_if_plain("the repository's token", repository.token)
        provider = self.new_provider("github", owner=self.owner)
        # After a rename that provider is gone, and Terraform fails before a guard can say what to add. So it serves
        # only the state of earlier releases, wherever one can be named after the cluster and the owner.
        account = f"{server_of(repository).web}/{repository.owner}"
        alias = self.site.cluster.site.name_of(terraform_name(account.lower().split("/")[2:]))
        if is_token(account) or _users.setdefault(self.site.stack, {}).setdefault(alias, self.site) is not self.site:
            return provider
        return self.new_provider("cluster_github", owner=self.owner, alias=alias)
