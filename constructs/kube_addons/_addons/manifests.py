"""Any Kubernetes objects as an add-on."""

from collections.abc import Sequence

from kube_addons_providers.framework import Construct, ITerraformDependable

from .._cluster.cluster import Cluster
from .._kube.addon import Addon
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.guards.moves import MovedFrom
from .._kube.removal import RemovalPolicy
from .._kube.source import ManifestSource
from .._options import checks


class Manifests(Addon):
    """Server-side apply in order: namespaces, CRDs, other built-in objects, workloads, custom resources.

    Args:
        namespace: For the objects that name none.
        wait: Wait for Deployments, StatefulSets and DaemonSets to roll out.
        ignore_fields: Dotted paths, such as ``spec.replicas``, whose drift plans no change.
    """

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        source: ManifestSource,
        namespace: str | None = None,
        wait: bool = True,
        ignore_fields: Sequence[str] = (),
        depends_on: Sequence[ITerraformDependable] = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
    ) -> None:
        super().__init__(scope, id)
        with self._build(cluster, depends_on, removal, enabled, moved_from) as site:
            if namespace is not None:
                checks.dns_label("namespace", namespace)
            apply(Bundle(site, "apply").add_source(source, namespace=namespace), wait=wait, ignore_fields=ignore_fields)
