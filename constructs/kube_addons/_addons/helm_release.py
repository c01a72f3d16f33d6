"""Any Helm chart as an add-on."""

from collections.abc import Sequence
from typing import Unpack

from kube_addons_providers.framework import Construct

from .._apply.pod_security import PodSecurity
from .._base.addon import Addon, Objects
from .._base.identity import ServiceAccountValues
from .._base.options import AddonOptions
from .._charts.chart import HelmChart
from .._charts.options import HelmOptions
from .._charts.values import Values
from .._objects.cloud_identity import CloudIdentity
from .._options.hints import checked
from .._options.kinds import DnsLabel


class HelmRelease(Addon):
    """Installs any Helm chart: its namespace, its CRDs, its release, and then ``objects``.

    Example::

        chart = HelmChart.repository("https://stefanprodan.github.io/podinfo", "podinfo")
        HelmRelease(stack, "podinfo", cluster=cluster, chart=chart, version="6.9.2", namespace="podinfo")

    Args:
        chart: Where the chart comes from.
        namespace: The release's namespace. ``default`` and the ``kube-*`` namespaces are never made.
        version: The chart's exact version. A local chart needs none.
        release_name: By default it is the chart's name. A new name or namespace uninstalls the old release.
        values: A dict, YAML text, a ``Path``, or a list of those, of which later ones win. ``None`` removes a default
            of the chart, and a ``WriteOnly`` keeps a secret out of the state.
        helm: Helm's flags, such as its timeout.
        create_namespace: Pass False if someone else makes the namespace.
        pod_security: The Pod Security level that the namespace enforces.
        crd_switch: The dotted value that makes the chart template its CRDs, or a list of those. Terraform then applies
            and keeps the CRDs, and the release gets the value as false.
        manage_crds: Pass False if someone else applies the chart's CRDs.
        take_over: Take over a release that this state did not make, and objects that exist already.
        identity: How the chart's Pods sign in to their cloud.
        service_account: The values that ``identity`` sets, if they are not ``serviceAccount.*`` and ``podLabels``.
        objects: Further objects, as dicts or a ``ManifestSource``. Those that name no namespace get the add-on's.
        options: The ``AddonOptions``.
    """

    namespace: str

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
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
        objects: Objects = (),
        identity: CloudIdentity | None = None,
        service_account: ServiceAccountValues | None = None,
        take_over: bool = False,
        **options: Unpack[AddonOptions],
    ) -> None:
        super().__init__(scope, id, **options)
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
