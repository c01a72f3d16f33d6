"""Any Helm chart as an add-on."""

from collections.abc import Sequence

from kube_addons_providers.framework import Construct

from .._apply.pod_security import PodSecurity
from .._base.addon import Addon, Objects
from .._base.identity import ServiceAccountValues
from .._cluster.cluster import Cluster
from .._helm.chart import HelmChart
from .._helm.options import HelmOptions
from .._helm.values import Values
from .._objects.cloud_identity import CloudIdentity
from .._objects.removal import RemovalPolicy
from .._options.hints import checked
from .._options.kinds import DnsLabel, Labels
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom


class HelmRelease(Addon):
    """A namespace, a chart's CRDs, its release, and then ``objects``. See docs/helm.md.

    Args:
        version: The chart's exact version. A local chart needs none.
        release_name: The chart's name by default.
        values: A dict, YAML text, a Path, or a list of those, of which later ones win.
        pod_security: The level that the namespace enforces.
        crd_switch: The dotted value that makes the chart template its CRDs, or a list of those.
        objects: Applied once the release is ready, in its namespace unless they name another.
        take_over: Take over a release that this state did not make, and objects that exist already.
        managed_by: A Flux or ArgoCd that is to run the release from Git.
    """

    namespace: str

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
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
        objects: Objects = (),
        namespace_labels: Labels | None = None,
        identity: CloudIdentity | None = None,
        service_account: ServiceAccountValues | None = None,
        take_over: bool = False,
        depends_on: DependsOn = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
        managed_by: Construct | None = None,
    ) -> None:
        super().__init__(
            scope,
            id,
            cluster=cluster,
            namespace_labels=namespace_labels,
            depends_on=depends_on,
            removal=removal,
            enabled=enabled,
            moved_from=moved_from,
            managed_by=managed_by,
        )
        self.namespace = namespace
        self.add_release(
            chart=chart,
            namespace=namespace,
            version=version,
            release_name=release_name,
            values=values,
            helm=helm,
            create_namespace=create_namespace,
            pod_security=pod_security,
            crd_switch=crd_switch,
            manage_crds=manage_crds,
            take_over=take_over,
            identity=identity,
            service_account=service_account,
        )
        self.add_objects(objects, namespace=namespace)
