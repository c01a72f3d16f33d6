"""The base of every add-on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from kube_addons_providers._base import Block, Resource, reference
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformElement,
    TerraformResource,
    implements,
)

from .._cluster.cluster import Cluster
from .._options import checks
from .._options.errors import ConfigError, located
from .._terraform.site import Site
from .removal import RemovalPolicy


class AddonSite(Site):
    """A site on a cluster, with the options that every add-on takes."""

    def __init__(
        self,
        construct: Construct,
        cluster: Cluster,
        depends_on: Sequence[ITerraformDependable],
        removal: RemovalPolicy,
    ) -> None:
        super().__init__(construct)
        with located(self.path):
            checks.instance("cluster", cluster, Cluster)
            checks.instance("removal", removal, RemovalPolicy)
            checks.dependencies(depends_on)
            if cluster._site.stack_path != self.stack_path:
                raise ConfigError(f"the cluster {cluster._site.path} is in another stack; make one in each stack.")
            for item in depends_on:
                if isinstance(item, Addon) and item._site.stack_path != self.stack_path:
                    raise ConfigError(f"{item._site.path} is in another stack; use stack.add_dependency.")
        self.cluster = cluster
        self.removal = removal
        self.depends_on = [item._ready if isinstance(item, Addon) else item for item in depends_on]
        self.expects: dict[str, list[object]] = {}
        """What the add-on needs and does not make, which a rehearsal reads from the stack."""


@implements(ITerraformDependable)
class Addon(Construct):
    """Any Terraform resource can name an add-on in its ``depends_on``."""

    _site: AddonSite
    _ready: TerraformData

    @contextmanager
    def _build(
        self, cluster: Cluster, depends_on: Sequence[ITerraformDependable], removal: RemovalPolicy
    ) -> Iterator[AddonSite]:
        site = self._site = AddonSite(self, cluster, depends_on, removal)
        with located(site.path):
            yield site
        resources = [element for element in site.elements.values() if isinstance(element, TerraformResource | Resource)]
        self._ready = site.declare(TerraformData, "ready", depends_on=[*site.depends_on, *resources])
        kubectl = reference(cluster.provider("kubectl"))
        self._ready.body["//"] |= {"addon": type(self).__name__, "cluster": kubectl, "expects": site.expects}

    @property
    def fqn(self) -> str:
        """The address of a resource that is complete once the whole add-on is."""
        return self._ready.fqn

    @property
    def resources(self) -> Mapping[str, TerraformElement]:
        """The add-on's resources and data sources by the end of their Terraform name, for overrides."""
        return {id: item.element if isinstance(item, Block) else item for id, item in self._site.elements.items()}
