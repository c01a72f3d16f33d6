"""One add-on's place in the line of changes to a repository."""

from weakref import WeakKeyDictionary

from kube_addons_providers.elements import Element
from kube_addons_providers.framework import TerraformStack

from ..._apply.owner import Owner
from ..._options.errors import ConfigError
from ..._terraform.blocks import Dependencies
from ..._terraform.expressions import Expr, fn
from ..._terraform.templates import Template, template

_MADE_FOR = " repository, made by kube-addons for "

_steps: WeakKeyDictionary[TerraformStack, dict[str, list[Element]]] = WeakKeyDictionary()
"""By stack and repository. Hosts refuse commits that overlap, also those of two clusters."""
_creators: WeakKeyDictionary[object, dict[str, str]] = WeakKeyDictionary()
"""By app and repository, the path of the add-on that makes it."""


class Line:
    def __init__(self, owner: Owner, server: str, full_name: str) -> None:
        self.owner, self.full_name = owner, full_name
        self._identity = f"{server}/{full_name}".lower()
        self.steps = _steps.setdefault(owner.stack, {}).setdefault(self._identity, []) if owner.enabled else []
        """Append each step, after making it wait for ``done``."""

    @property
    def done(self) -> Dependencies:
        return [*self.owner.depends_on, self.owner.implied, *self.steps[-1:]]

    def claim_creation(self) -> Template:
        """It gives the new repository's description, by which a deploy after a destroy knows it."""
        owner = self.owner
        creators = _creators.setdefault(owner.node.root, {}) if owner.enabled else {}
        if (creator := creators.setdefault(self._identity, owner.path)) != owner.path:
            raise ConfigError(f"{creator} creates {self.full_name} already; pass create=False here.")
        return template("GitOps", _MADE_FOR, owner.path)

    def was_made_here(self, description: Expr) -> Expr:
        """By any add-on of this stack, since this one may have had another id then."""
        return fn.try_(fn.strcontains(description, f"{_MADE_FOR}{self.owner.stack_path}/"), False)

    def lacks_branch(self, branch: str, fix: str) -> str:
        return f"{self.full_name} has no branch {branch}. {fix}"
