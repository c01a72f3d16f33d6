"""One add-on's place in the line of changes to a repository."""

from weakref import WeakKeyDictionary

from kube_addons_providers.elements import Element
from kube_addons_providers.framework import TerraformStack

from ..._kube.addon_site import AddonSite
from ..._options.errors import ConfigError
from ..._options.tokens import is_token
from ..._terraform.expressions import Expr, fn
from ..._terraform.naming import terraform_name
from ..._terraform.site import Dependencies
from ..._terraform.templates import Template, template

_MADE_FOR = "Flux repository, made by kube-addons for "

_steps: WeakKeyDictionary[TerraformStack, dict[str, list[Element]]] = WeakKeyDictionary()
"""By stack and repository. Hosts refuse commits that overlap, also those of two clusters."""
_users: WeakKeyDictionary[TerraformStack, dict[str, AddonSite]] = WeakKeyDictionary()
"""By stack and alias, the add-on that has that provider."""
_creators: WeakKeyDictionary[object, dict[str, str]] = WeakKeyDictionary()
"""By app and repository, the path of the add-on that makes it."""


class Line:
    def __init__(self, site: AddonSite, server: str, full_name: str) -> None:
        self.site, self.full_name = site, full_name
        self._identity = f"{server}/{full_name}".lower()
        self.steps = _steps.setdefault(site.stack, {}).setdefault(self._identity, []) if site.enabled else []
        """Append each step, after making it wait for ``done``."""

    @property
    def done(self) -> Dependencies:
        return [*self.site.depends_on, *self.steps[-1:]]

    def lasting_alias(self, account: str) -> str | None:
        """A provider's name, after the cluster and the account's URL, if no other add-on has it.

        One that is named after the add-on is gone after a rename, and Terraform then fails before a guard can say
        what to add.
        """
        site = self.site
        alias = site.cluster.site.name_of(terraform_name(account.lower().split("/")[2:]))
        return (
            None
            if is_token(account) or _users.setdefault(site.stack, {}).setdefault(alias, site) is not site
            else alias
        )

    def claim_creation(self) -> Template:
        """It gives the new repository's description, by which a deploy after a destroy knows it."""
        site = self.site
        creators = _creators.setdefault(site.node.root, {}) if site.enabled else {}
        if (creator := creators.setdefault(self._identity, site.path)) != site.path:
            raise ConfigError(f"{creator} creates {self.full_name} already; pass create=False here.")
        return template(_MADE_FOR, site.path)

    def was_made_here(self, description: Expr) -> Expr:
        """By any add-on of this stack, since this one may have had another id then."""
        return fn.try_(fn.startswith(description, f"{_MADE_FOR}{self.site.stack_path}/"), False)

    def lacks_branch(self, branch: str, fix: str) -> str:
        return f"{self.full_name} has no branch {branch}. {fix}"
