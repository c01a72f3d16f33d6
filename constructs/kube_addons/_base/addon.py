"""The base of every add-on."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import ClassVar, cast

from kube_addons_providers.elements import Element, Group
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformElement,
    TerraformResource,
    implements,
)

from .._apply.apply import apply
from .._apply.orphans import orphan
from .._apply.other_states import guard_against_other_states
from .._apply.owner import Owner
from .._apply.pod_security import PodSecurity
from .._apply.sources import read_source
from .._apply.survey import announce
from .._cluster.cluster import Cluster
from .._gitops.hand_over import hand_over_to
from .._helm.chart import Chart, HelmChart
from .._helm.cluster import releases_of
from .._helm.options import HelmOptions
from .._helm.values import Values
from .._objects.removal import RemovalPolicy
from .._objects.source import ManifestSource
from .._options import hints
from .._options.errors import ConfigError, located
from .._options.hints import checked
from .._options.kinds import Dicts, DnsLabel, Wait
from .._terraform.dependencies import DependsOn, End, dependencies, ends
from .._terraform.expressions import variable
from .._upgrade.moved_from import MovedFrom
from .._upgrade.upgrade import follow_earlier_releases
from . import order
from .listing import list_addon

Objects = ManifestSource | Dicts


@implements(ITerraformDependable)
class Addon(Construct):
    """Subclass it, and call ``add_release``, ``add_objects`` or both. See docs/own-add-on.md.

    Any Terraform resource can name an add-on in its ``depends_on``.
    """

    POD_NETWORK: ClassVar[str] = "The Pod network"
    """What a network plugin claims. Synth then warns of each add-on that does not wait for it."""

    _STANDS_ALONE: ClassVar[bool] = False
    """Whether a ``depends_on`` that names the add-on leaves out what the user has nested in it."""

    @checked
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
        managed_by: Construct | None = None,
    ) -> None:
        super().__init__(scope, id)
        owner = self._owner = Owner(self, cluster, removal, enabled)
        with located(owner.path):
            owner.depends_on = dependencies(owner, depends_on)
            self._hand_over = None if managed_by is None else hand_over_to(owner, managed_by)
            if managed_by is not None:
                owner.depends_on = [*owner.depends_on, *dependencies(owner, [managed_by])]
                depends_on = [*depends_on, managed_by]
            guard_against_other_states(owner)
            follow_earlier_releases(owner, moved_from)
            announce(owner)
            if "helm" in owner.cluster.providers:
                # With that provider, Terraform can uninstall a release that has left the app.
                releases_of(owner)
        self._place = order.place(owner, depends_on)
        self._made: list[Element] = []
        ends[self] = End(self._declare_end(), self._STANDS_ALONE)
        list_addon(owner, type(self).__name__)

    @checked
    def add_release(
        self,
        *,
        chart: HelmChart,
        namespace: DnsLabel,
        version: str | None = None,
        release_name: str | None = None,
        values: Values | None = None,
        helm: HelmOptions | None = None,
        create_namespace: bool = True,
        pod_security: PodSecurity | None = None,
        crd_switch: str | Sequence[str] = (),
        manage_crds: bool = True,
        take_over: bool = False,
        needs: Dicts = (),
    ) -> None:
        """The namespace, the chart's CRDs and the objects that it ``needs``, then its release. See HelmRelease."""
        # The prebuilt helm package takes time to load.
        from .._helm.install import Install, install, needs_of, prepare
        from .._helm.release import release_of

        with self._build() as owner:
            release = release_of(owner, chart, namespace, version, release_name, values, helm, take_over)
            before = needs_of(owner, release, needs, create_namespace, pod_security)
            options = Install(needs=before, crd_switch=crd_switch, manage_crds=manage_crds)
            if self._hand_over is None:
                install(owner, release, options)
            else:
                self._hand_over.release(release, cast(Chart, chart), prepare(owner, release, options))

    @checked
    def add_objects(
        self,
        objects: Objects,
        *,
        namespace: DnsLabel | None = None,
        wait: Wait = True,
        ignore_fields: Sequence[str] = (),
    ) -> None:
        """Applies them as Manifests does, once all that the add-on has so far is ready. Call it as often as needed."""
        with self._build() as owner:
            source = ManifestSource.objects(objects) if isinstance(objects, list | tuple) else objects
            namespace = owner.known("namespace", namespace, DnsLabel)
            found = read_source(owner, cast(ManifestSource, source), namespace=namespace)
            step = partial(apply, owner, "apply") if self._hand_over is None else self._hand_over.objects
            step(found, after=list(self._made), wait=wait, ignore_fields=ignore_fields)

    def check(self, option: str, value: object, annotation: object) -> None:
        """A ConfigError unless the value fits the type annotation. A Terraform value fits as text or a number."""
        with located(self._owner.path):
            hints.check(option, value, annotation)

    def claim(self, role: str) -> None:
        """A ConfigError if another add-on of the cluster has claimed the same."""
        with located(self._owner.path):
            self._owner.claim(role, fix="a cluster can have only one")
            if role == self.POD_NETWORK and self._hand_over is not None:
                raise ConfigError("no controller starts without the Pod network, so it cannot have managed_by.")
        if role == self.POD_NETWORK and self._owner.enabled:
            order.warn_of_those_beside(self._place)

    def require(self, kind: "type[Addon]", option: str) -> None:
        """A ConfigError unless ``depends_on`` leads to an add-on of that kind, which the option needs."""
        with located(self._owner.path):
            order.require(self._place, kind, option)

    @property
    def fqn(self) -> str:
        """What ``depends_on`` reads of the add-on. It stands for all of the add-on's resources."""
        return self._owner.token(variable("local").attr(self._owner.name_of("ready")))

    @property
    def resources(self) -> Mapping[str, TerraformElement]:
        """The add-on's resources and data sources, for overrides.

        An object is there by its key, such as ``apps/Deployment/shop/web``, and a chart's release as ``release``.
        """
        owner = self._owner
        of_objects = {id(element) for item in owner.objects.values() for element in item.elements}
        others = {
            name: element
            for name, element in owner.elements.items()
            if name not in owner.helpers and id(element) not in of_objects
        }
        return {**{key: item.applier for key, item in owner.objects.items()}, **others}

    @contextmanager
    def _build(self) -> Iterator[Owner]:
        """A disabled add-on is built all the same, for its providers, and then emptied."""
        owner = self._owner
        there_before = set() if owner.enabled else {child.node.id for child in self.node.children}
        with located(owner.path):
            yield owner
        if owner.orphans:
            orphan(owner)
        if not owner.enabled:
            owner.clear(keep=there_before)
            owner.expects.clear()
        shared = (element for item in owner.objects.values() if item.path != owner.path for element in item.elements)
        self._made = [*(item for item in owner.elements.values() if isinstance(item, TerraformResource)), *shared]
        self._declare_end()

    def _declare_end(self) -> Group:
        return self._owner.barrier("ready", [*self._owner.depends_on, *self._made])
