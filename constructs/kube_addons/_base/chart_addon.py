"""The base of an add-on that is one chart with pinned defaults."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Required, TypedDict, Unpack, cast

from kube_addons_providers.framework import Construct

from .._apply.pod_security import BUILT_IN_NAMESPACES, PodSecurity
from .._apply.upstream import default_version
from .._cluster.cluster import Cluster
from .._helm.chart import Chart, HelmChart, LocalChart, OciChart, RepositoryChart
from .._helm.guards.settings import FixedSetting
from .._helm.options import HelmOptions
from .._helm.values import Values, nested
from .._objects.cloud_identity import CloudIdentity, PodIdentity
from .._objects.removal import RemovalPolicy
from .._objects.resources import AnyResources, requirements
from .._objects.tolerations import AnyToleration, Toleration, toleration_object
from .._options import checks, hints
from .._options.errors import ConfigError, located
from .._options.hints import checked
from .._options.kinds import AnyText, Dicts, DnsLabel, DnsName, Labels, Registry
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom
from .addon import Addon
from .identity import ServiceAccountValues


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
    resources: AnyResources | None
    node_selector: Labels | None
    tolerations: Sequence[AnyToleration] | None
    identity: CloudIdentity | None
    objects: Dicts
    namespace_labels: Labels | None
    accept_changes: Mapping[str, AnyText] | None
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
    """The dotted value that lists the image pull secrets."""
    PULL_SECRETS_ARE_NAMES: ClassVar[bool] = False
    """Whether that list has plain names, and not ``{"name": ...}``."""
    SERVICE_ACCOUNT: ClassVar[ServiceAccountValues] = ServiceAccountValues()
    """The values that ``identity`` sets."""
    RESOURCES: ClassVar[str | None] = None
    """The dotted value for the main container."""
    PODS: ClassVar[Sequence[str]] = ()
    """What stands before each ``nodeSelector`` and ``tolerations``, such as ``""`` and ``"webhook."``."""
    TOLERATIONS: ClassVar[Sequence[Toleration]] = ()
    """The chart's own, which the user's would otherwise replace."""

    namespace: str
    """The namespace of the release."""
    release_name: str
    """The name of the release."""

    def __init__(self, scope: Construct, id: str, **options: Unpack[ChartOptions]) -> None:
        of_any_addon = ("cluster", "namespace_labels", "depends_on", "removal", "enabled", "moved_from", "managed_by")
        given: dict[str, Any] = dict(options)
        if "cluster" not in given:
            raise ConfigError(f"{scope.node.path}/{id}: cluster is missing; pass cluster=.")
        super().__init__(scope, id, **{name: given[name] for name in of_any_addon if name in given})
        with located(self.node.path):
            parameters = inspect.signature(type(self).__init__).parameters.values()
            own = [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
            for name, value in options.items():
                checks.one_of("an option's name", name, [*own, *ChartOptions.__annotations__])
                hints.check(name, value, Any if name in of_any_addon else hints.hints_of(ChartOptions)[name])
        self._options = options
        self.namespace = options.get("namespace", self.NAMESPACE)
        # A copy of the chart under another name is still the same release.
        self.release_name = options.get("release_name") or cast(Chart, self.CHART).name_at_synth()

    @checked
    def install(
        self,
        values: Mapping[str, Any],
        *,
        identity: CloudIdentity | None = None,
        aws_policy: Mapping[str, Any] | None = None,
        needs: Dicts = (),
        objects: Dicts = (),
        fixed: Sequence[FixedSetting] = (),
        pod_security: PodSecurity | None = None,
        service_account: ServiceAccountValues | None = None,
    ) -> None:
        """Installs the chart with the user's options. Call it once, at the end of ``__init__``.

        Args:
            values: The chart's values, with dotted keys. One that is None keeps the chart's default. The user's
                ``values`` win over these.
            identity: In place of the user's ``identity``.
            aws_policy: The inputs of the module ``terraform-aws-modules/eks-pod-identity`` that give the role of
                ``CloudIdentity.pod_identity()`` its policy.
            needs: Objects that come before the release, such as a Secret that its Pods mount.
            objects: Objects that come once the release is ready. The user's ``objects`` follow them.
            fixed: Settings that must not change while the add-on runs.
            pod_security: In place of ``POD_SECURITY``, where an option changes what the Pods need.
            service_account: In place of ``SERVICE_ACCOUNT``, where an option changes its name.
        """
        options = self._options
        chart, create_namespace = options.get("chart", self.CHART), options.get("create_namespace", True)
        with located(self.node.path):
            typed = nested({**self._placement(), **self._images(), **values})
            version = options.get("version") or self._default_version(chart)
        is_own_namespace = create_namespace and self.namespace not in BUILT_IN_NAMESPACES
        self.add_release(
            chart=chart,
            namespace=self.namespace,
            version=version,
            release_name=self.release_name,
            values=cast(Values, [typed, options.get("values")]),
            helm=options.get("helm"),
            create_namespace=create_namespace,
            pod_security=(pod_security or self.POD_SECURITY) if is_own_namespace else None,
            crd_switch=self.CRD_SWITCH,
            manage_crds=options.get("manage_crds", True),
            take_over=options.get("take_over", False),
            needs=needs,
            identity=identity or options.get("identity"),
            service_account=service_account or self.SERVICE_ACCOUNT,
            aws_policy=aws_policy,
            fixed=fixed,
            accept_changes=options.get("accept_changes"),
        )
        self.add_objects(objects)
        self.add_objects(options.get("objects", ()), namespace=self.namespace)

    @property
    def makes_role(self) -> bool:
        """Whether the user has asked the add-on to make its own IAM role, with ``CloudIdentity.pod_identity()``."""
        identity = self._options.get("identity")
        return isinstance(identity, PodIdentity) and identity.role_arn is None

    def require_identity(self) -> None:
        """It is a ConfigError unless the user has passed ``identity``. None says that the Pods sign in another way."""
        if "identity" not in self._options:
            raise ConfigError(
                f"{self.node.path}: without AWS credentials this add-on starts, and does nothing. Pass "
                "identity=CloudIdentity.pod_identity() to give it a role, or identity=None if its Pods have one."
            )

    def _default_version(self, chart: HelmChart) -> str | None:
        if isinstance(chart, LocalChart):
            return None
        if not isinstance(self.CHART, RepositoryChart | OciChart):
            return self.VERSION
        return default_version(self._owner, self.CHART.url, self.VERSION)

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
            values[str(self.PULL_SECRETS)] = [secret if self.PULL_SECRETS_ARE_NAMES else {"name": secret}]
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
