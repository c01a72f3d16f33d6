"""The base of every add-on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, cast

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformElement,
    TerraformResource,
    implements,
)

from .._cluster.cluster import Cluster
from .._helm.chart import HelmChart
from .._helm.options import HelmOptions
from .._helm.values import Values
from .._kube.addon_site import AddonSite
from .._kube.apply import apply_source
from .._kube.guards.moves import MovedFrom
from .._kube.pod_security import PodSecurity
from .._kube.removal import RemovalPolicy
from .._kube.source import ManifestSource
from .._kube.vendored.survey import announce
from .._options import hints
from .._options.errors import ConfigError, located
from .._terraform.dependencies import DependsOn, dependencies
from . import order

Objects = ManifestSource | Sequence[Mapping[str, Any]]


@implements(ITerraformDependable)
class Addon(Construct):
    """Subclass it, and call ``add_release``, ``add_objects`` or both. See docs/own-add-on.md.

    Any Terraform resource can name an add-on in its ``depends_on``.
    """

    POD_NETWORK: ClassVar[str] = "The Pod network"
    """What a network plugin claims. Synth then warns of each add-on that does not wait for it."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        depends_on: DependsOn = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
    ) -> None:
        super().__init__(scope, id)
        site = self._site = AddonSite(self, cluster, removal, enabled, moved_from)
        with located(site.path):
            site.depends_on = dependencies(site, depends_on)
            announce(site)
        self._place = order.place(site, depends_on)
        self._steps: list[str] = []
        ready = self._ready = site.declare("ready", TerraformData(), depends_on=site.depends_on)
        ready.is_end = True
        ready.note = {"addon": type(self).__name__, "cluster": cluster.provider("kubectl").fqn, "expects": site.expects}

    def add_release(
        self,
        *,
        chart: HelmChart,
        namespace: str,
        version: str | None = None,
        release_name: str | None = None,
        values: Values | None = None,
        helm: HelmOptions | None = None,
        create_namespace: bool = True,
        pod_security: PodSecurity | None = None,
        crd_switch: str | Sequence[str] = (),
        manage_crds: bool = True,
        take_over: bool = False,
        needs: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        """The namespace, the chart's CRDs and the objects that it ``needs``, then its release. See HelmRelease."""
        # The prebuilt helm package takes time to load.
        from .._helm.install import Install, install
        from .._helm.release import release_of

        with self._step("add_release", not_after="add_objects") as site:
            release = release_of(site, chart, namespace, version, release_name, values, helm, take_over)
            install(site, release, Install(create_namespace, pod_security, crd_switch, manage_crds, needs))

    def add_objects(
        self, objects: Objects, *, namespace: str | None = None, wait: bool = True, ignore_fields: Sequence[str] = ()
    ) -> None:
        """Applies them as Manifests does, once the release is ready."""
        with self._step("add_objects") as site:
            source = (
                ManifestSource.objects(objects) if isinstance(objects, list | tuple) else cast(ManifestSource, objects)
            )
            release = [site.elements["release"]] if "release" in site.elements else []
            apply_source(site, source, namespace=namespace, after=release, wait=wait, ignore_fields=ignore_fields)

    def check(self, option: str, value: object, annotation: object) -> None:
        """A ConfigError unless the value fits the type annotation. A Terraform value fits as text or a number."""
        with located(self._site.path):
            hints.check(option, value, annotation)

    def claim(self, role: str) -> None:
        """A ConfigError if another add-on of the cluster has claimed the same."""
        with located(self._site.path):
            self._site.claim(role, fix="a cluster can have only one")
        if role == self.POD_NETWORK and self._site.enabled:
            order.warn_of_those_beside(self._place)

    def require(self, kind: "type[Addon]", option: str) -> None:
        """A ConfigError unless ``depends_on`` leads to an add-on of that kind, which the option needs."""
        with located(self._site.path):
            order.require(self._place, kind, option)

    @property
    def fqn(self) -> str:
        """The address of a resource that is complete once the whole add-on is."""
        return self._ready.fqn

    @property
    def resources(self) -> Mapping[str, TerraformElement]:
        """The add-on's resources and data sources by the end of their Terraform name, for overrides."""
        return {id: element for id, element in self._site.elements.items() if id not in self._site.helpers}

    @contextmanager
    def _step(self, name: str, *, not_after: str | None = None) -> Iterator[AddonSite]:
        """A disabled add-on is built all the same, for its providers, and then emptied."""
        site = self._site
        there_before = set() if site.enabled else {child.node.id for child in self.node.children}
        with located(site.path):
            for done in {name, not_after}.intersection(self._steps):
                raise ConfigError(f"{name} cannot follow {done}; make a second add-on, with this one in depends_on.")
            self._steps.append(name)
            yield site
        if not site.enabled:
            site.clear(keep=there_before)
            site.expects.clear()
        made = [item for item in site.elements.values() if isinstance(item, TerraformResource)]
        site.order(self._ready, after=[*site.depends_on, *(item for item in made if item is not self._ready)])

    @contextmanager
    def _build(self) -> Iterator[AddonSite]:
        """For the add-ons that are built on the engine itself."""
        with self._step("the add-on's own objects") as site:
            yield site
        self._steps += ["add_release", "add_objects"]
        # An app may have nested something in one of these that itself waits for what names the add-on.
        self._ready.stands_alone = True
