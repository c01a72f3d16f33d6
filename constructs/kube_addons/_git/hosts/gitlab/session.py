"""One add-on's provider for a project."""

from kube_addons_providers.arguments import DataSource, Resource
from kube_addons_providers.elements import for_cdktf
from kube_addons_providers.framework import TerraformProvider
from kube_addons_providers.gitlab import GitlabProvider

from ...._apply.owner import Owner
from ...._options.mappings import present
from ...._terraform.blocks import reference
from ...._terraform.expressions import Expr
from ...._terraform.specs import Block, Dependencies
from ...._terraform.templates import optional_template, template
from ..line import Line
from .options import GitLabRepository, server_of


class Session(Line):
    def __init__(self, owner: Owner, repository: GitLabRepository) -> None:
        super().__init__(owner, server_of(repository), repository.project)
        self.repository = repository
        self.project, self.branch = map(owner.through_local, (repository.project, repository.branch))
        self.provider = repository.provider or self._own_provider()

    def look_up(self, id: str, arguments: DataSource, *, after: Dependencies = ()) -> Expr:
        return reference(self.owner.declare(id, arguments, provider=self.provider, depends_on=after))

    def change(self, id: str, arguments: Resource, *, after: Dependencies = ()) -> Block:
        self.steps.append(self.owner.declare(id, arguments, provider=self.provider, depends_on=[*self.done, *after]))
        return self.steps[-1]

    def _own_provider(self) -> TerraformProvider:
        owner, repository, server = self.owner, self.repository, server_of(self.repository)
        if repository.token is not None:
            owner.warn_if_plain("the repository's token", repository.token)
        base_url = template(f"{server}/api/v4/") if repository.base_url else None
        settings = for_cdktf(present(base_url=base_url, token=optional_template(repository.token)))
        return owner.own(
            GitlabProvider(owner.construct, "gitlab", alias=owner.resource_name("gitlab"), settings=settings)
        )
