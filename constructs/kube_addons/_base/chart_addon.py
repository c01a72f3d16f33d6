"""The base of an add-on that is one chart with pinned defaults."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Required, TypedDict, Unpack, cast

from kube_addons_providers.framework import Construct

from .._apply.pod_security import BUILT_IN_NAMESPACES, PodSecurity
from .._cluster.cluster import Cluster
from .._helm.chart import Chart, HelmChart, LocalChart
from .._helm.options import HelmOptions
from .._helm.values import Values, nested
from .._objects.cloud_identity import CloudIdentity, Identity
from .._objects.removal import RemovalPolicy
from .._objects.resources import Resources, requirements
from .._objects.tolerations import Toleration, toleration_object
from .._options import checks, hints
from .._options.errors import ConfigError, located
from .._options.hints import checked
from .._options.kinds import Dicts, DnsLabel, DnsName, Labels, Registry
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom
from .addon import Addon


class ChartOptions(TypedDict, total=False):
    """What every ChartAddon takes. See docs/catalogue.md."""

    cluster: Required[Cluster]
    version: str | None
    chart: HelmChart
    namespace: DnsLabel
    create_namespace: bool
    release_name: str | None
    values: Values | None
    helm: HelmOptions | None
    manage_crds: bool
    take_over: bool
    registry: Registry | None
    image_pull_secret: DnsName | None
    resources: Resources | None
    node_selector: Labels | None
    tolerations: Sequence[Toleration] | None
    depends_on: DependsOn
    removal: RemovalPolicy
    enabled: bool
    moved_from: MovedFrom
    managed_by: Construct | None


class ChartAddon(Addon):
    """Subclass it, set the class's constants, and call ``install``. See docs/own-add-on.md."""

    CHART: ClassVar[HelmChart]
    VERSION: ClassVar[str]
    NAMESPACE: ClassVar[str]
    POD_SECURITY: ClassVar[PodSecurity] = "restricted"
    CRD_SWITCH: ClassVar[str | Sequence[str]] = ()

    IMAGES: ClassVar[Mapping[str, str]] = {}
    """Each dotted value that ``registry`` sets, with the path that follows the registry in it."""
    PULL_SECRETS: ClassVar[str | None] = None
    """The dotted value that lists them."""
    RESOURCES: ClassVar[str | None] = None
    """The dotted value for the main container."""
    PODS: ClassVar[Sequence[str]] = ()
    """What stands before each ``nodeSelector`` and ``tolerations``, such as ``""`` and ``"webhook."``."""
    TOLERATIONS: ClassVar[Sequence[Toleration]] = ()
    """The chart's own, which the user's would otherwise replace."""

    namespace: str

    def __init__(self, scope: Construct, id: str, **options: Unpack[ChartOptions]) -> None:
        of_any_addon = ("cluster", "depends_on", "removal", "enabled", "moved_from", "managed_by")
        given: dict[str, Any] = dict(options)
        super().__init__(scope, id, **{name: given[name] for name in of_any_addon if name in given})
        with located(self.node.path):
            parameters = inspect.signature(type(self).__init__).parameters.values()
            own = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
            for name, value in options.items():
                checks.one_of("an option's name", name, [*own, *ChartOptions.__annotations__])
                hints.check(name, value, Any if name in of_any_addon else hints.hints_of(ChartOptions)[name])
        self._options = options
        self.namespace = options.get("namespace", self.NAMESPACE)

    @checked
    def install(
        self,
        values: Mapping[str, Any],
        *,
        identity: CloudIdentity | None = None,
        needs: Dicts = (),
    ) -> None:
        """``values`` has dotted keys, and one that is None keeps the chart's default. The user's values win.

        ``identity`` sets ``serviceAccount.annotations`` and ``podLabels``. ``needs`` is as for ``add_release``.
        """
        options = self._options
        with located(self.node.path):
            typed = nested({**self._placement(), **self._images(), **_signing_in(identity), **values})
        chart, own = options.get("chart", self.CHART), options.get("values")
        create_namespace = options.get("create_namespace", True)
        self.add_release(
            chart=chart,
            namespace=self.namespace,
            version=options.get("version", None if isinstance(chart, LocalChart) else self.VERSION),
            # A copy of the chart under another name is still the same release.
            release_name=options.get("release_name", cast(Chart, self.CHART).name_at_synth()),
            values=cast(Values, [typed, own]),
            helm=options.get("helm"),
            create_namespace=create_namespace,
            pod_security=self.POD_SECURITY if create_namespace and self.namespace not in BUILT_IN_NAMESPACES else None,
            crd_switch=self.CRD_SWITCH,
            manage_crds=options.get("manage_crds", True),
            take_over=options.get("take_over", False),
            needs=needs,
        )

    def _given(self, option: str, place: object) -> Any:
        value = self._options.get(option)
        if value is not None and not place:
            raise ConfigError(f"{type(self).__name__} has no {option}; use values.")
        return value

    def _images(self) -> dict[str, object]:
        values: dict[str, object] = {}
        if (registry := self._given("registry", self.IMAGES)) is not None:
            values |= {key: f"{registry.rstrip('/')}/{path}".rstrip("/") for key, path in self.IMAGES.items()}
        if (secret := self._given("image_pull_secret", self.PULL_SECRETS)) is not None:
            values[str(self.PULL_SECRETS)] = [{"name": secret}]
        return values

    def _placement(self) -> dict[str, object]:
        values: dict[str, object] = {}
        if (resources := self._given("resources", self.RESOURCES)) is not None:
            values[str(self.RESOURCES)] = requirements(resources, {})
        if (selector := self._given("node_selector", self.PODS)) is not None:
            values |= {f"{pod}nodeSelector": dict(selector) for pod in self.PODS}
        if (tolerations := self._given("tolerations", self.PODS)) is not None:
            listed = list(map(toleration_object, (*self.TOLERATIONS, *tolerations)))
            values |= {f"{pod}tolerations": listed for pod in self.PODS}
        return values


def _signing_in(identity: CloudIdentity | None) -> dict[str, object]:
    if identity is None:
        return {}
    identity = cast(Identity, identity)
    return {"serviceAccount.annotations": identity.annotations(), "podLabels": identity.pod_labels()}
