"""Where an add-on declares its blocks."""

from kube_addons_providers.framework import (
    Construct,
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
        """An add-on that is not is built all the same, and must claim nothing that others share."""
        self.depends_on: Dependencies = ()
        self.helpers: set[str] = set()
        """The ids of the stubs and records, which an override that is meant for every resource must not reach."""
        self.expects: dict[str, list[object]] = {}
        """What the add-on needs and does not make, which a rehearsal reads from the stack."""

    def claim(self, what: str, *, fix: str = "give one of them another name or namespace") -> None:
        """Two owners of an object would undo and delete each other's work."""
        cluster = self.cluster
        if (
            self.enabled
            and (first := cluster.sharers.get(what) or cluster.owners.setdefault(what, self.path)) != self.path
        ):
            raise ConfigError(f"{what} already belongs to {first}; {fix}.")

    def share(self, what: str) -> None:
        """Several add-ons may apply a namespace or CRD, but not one that Flux applies, and would prune."""
        if self.enabled:
            if (first := self.cluster.owners.get(what, self.path)) != self.path:
                raise ConfigError(f"{what} already belongs to {first}, which commits it; leave it out here.")
            self.cluster.sharers.setdefault(what, self.path)
