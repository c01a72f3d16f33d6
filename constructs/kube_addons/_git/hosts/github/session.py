"""One add-on's provider for a repository."""

import os

from kube_addons_providers import github
from kube_addons_providers.arguments import DataSource
from kube_addons_providers.elements import for_cdktf
from kube_addons_providers.framework import TerraformProvider
from kube_addons_providers.values import Value

from ...._apply.owner import Owner
from ...._options.errors import ConfigError
from ...._options.tokens import is_token
from ...._terraform.specs import Block, Dependencies
from ...._terraform.templates import optional_template, template
from ..line import Line
from .options import GitHubRepository, server_of


class Session(Line):
    def __init__(self, owner: Owner, repository: GitHubRepository) -> None:
        super().__init__(owner, server_of(repository).web, f"{repository.owner}/{repository.name}")
        self.repository = repository
        self.account, self.name, self.branch = map(template, (repository.owner, repository.name, repository.branch))
        self.provider = repository.provider or self._own_provider()

    def look_up(self, id: str, arguments: DataSource, *, after: Dependencies = ()) -> Block:
        return self.owner.declare(id, arguments, provider=self.provider, depends_on=after)

    def new_provider(
        self, id: str, *, owner: Value | None = None, organization: Value | None = None
    ) -> TerraformProvider:
        # The provider adds this path by itself.
        api = server_of(self.repository).api.removesuffix("/api/v3")
        settings = {
            "owner": owner,
            "organization": organization,
            "base_url": self.repository.base_url and template(f"{api}/"),
            "token": optional_template(self.repository.token),
        }
        alias = self.owner.resource_name(id)
        return self.owner.own(github.GithubProvider(self.owner.construct, id, alias=alias, **for_cdktf(settings)))

    def _own_provider(self) -> TerraformProvider:
        repository = self.repository
        for variable in ("GITHUB_ORGANIZATION", "GITHUB_OWNER"):
            ambient = os.environ.get(variable) or repository.owner
            if ambient.lower() != repository.owner.lower() and not is_token(repository.owner):
                raise ConfigError(f"{variable} is {ambient!r} and would override owner={repository.owner!r}; unset it.")
        if repository.token is not None:
            self.owner.warn_if_plain("the repository's token", repository.token)
        return self.new_provider("github", owner=self.account)
