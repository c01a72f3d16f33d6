"""The base of every add-on."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformElement,
    TerraformResource,
    implements,
)

from .._cluster.cluster import Cluster, connection_of
from .._options import checks
from .._options.errors import ConfigError, located
from .._terraform.site import Dependencies, Site
from .guards.cluster import guards_of
from .guards.moves import MovedFrom, mover
from .removal import RemovalPolicy


class AddonSite(Site):
    """A site on a cluster, with the options that every add-on takes."""

    def __init__(
        self, construct: Construct, cluster: Cluster, removal: RemovalPolicy, enabled: bool, moved_from: MovedFrom
    ) -> None:
        super().__init__(construct)
        with located(self.path):
            checks.instance("cluster", cluster, Cluster)
            checks.instance("removal", removal, RemovalPolicy)
            checks.flag("enabled", enabled)
            self.cluster = connection_of(cluster)
            if self.cluster.site.stack_path != self.stack_path:
                raise ConfigError(f"the cluster {self.cluster.site.path} is in another stack; make one in each stack.")
            self.mover = mover(self, self.cluster, moved_from)
            self.guards = guards_of(self.cluster)
        self.removal = removal
        self.enabled = enabled
        """An add-on that is not is built all the same, for its providers. It must claim nothing that others share."""
        self.depends_on: Dependencies = ()
        self.helpers: set[str] = set()
        """The ids of the stubs and records, which an override that is meant for every resource must not reach."""
        self.expects: dict[str, list[object]] = {}
        """What the add-on needs and does not make, which a rehearsal reads from the stack."""

    def claim(self, what: str, *, fix: str = "give one of them another name or namespace") -> None:
        """Two owners of an object would undo and delete each other's work."""
        if self.enabled and (first := self.cluster.owners.setdefault(what, self.path)) != self.path:
            raise ConfigError(f"{what} already belongs to {first}; {fix}.")


@implements(ITerraformDependable)
class Addon(Construct):
    """Any Terraform resource can name an add-on in its ``depends_on``."""

    _site: AddonSite
    _ready: Element

    @contextmanager
    def _build(
        self,
        cluster: Cluster,
        depends_on: Dependencies,
        removal: RemovalPolicy,
        enabled: bool = True,
        moved_from: MovedFrom = (),
    ) -> Iterator[AddonSite]:
        site = self._site = AddonSite(self, cluster, removal, enabled, moved_from)
        with located(site.path):
            checks.dependencies(depends_on)
            site.depends_on = [self._end_of(item) if isinstance(item, Addon) else item for item in depends_on]
            yield site
        if not enabled:
            site.clear()
            site.expects.clear()
        resources = [element for element in site.elements.values() if isinstance(element, TerraformResource)]
        ready = self._ready = site.declare("ready", TerraformData(), depends_on=[*site.depends_on, *resources])
        ready.note = {"addon": type(self).__name__, "cluster": cluster.provider("kubectl").fqn, "expects": site.expects}

    def _end_of(self, other: Self) -> Element:
        if other._site.stack_path != self._site.stack_path:
            raise ConfigError(f"{other._site.path} is in another stack; use stack.add_dependency.")
        return other._ready

    @property
    def fqn(self) -> str:
        """The address of a resource that is complete once the whole add-on is."""
        return self._ready.fqn

    @property
    def resources(self) -> Mapping[str, TerraformElement]:
        """The add-on's resources and data sources by the end of their Terraform name, for overrides."""
        return {id: element for id, element in self._site.elements.items() if id not in self._site.helpers}
