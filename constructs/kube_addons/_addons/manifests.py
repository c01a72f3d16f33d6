"""Any Kubernetes objects as an add-on."""

from collections.abc import Sequence

from kube_addons_providers.framework import Construct

from .._cluster.cluster import Cluster
from .._construct.addon import Addon
from .._kube.apply import apply_source
from .._kube.guards.moves import MovedFrom
from .._kube.removal import RemovalPolicy
from .._kube.source import ManifestSource
from .._terraform.dependencies import DependsOn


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
        depends_on: DependsOn = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
    ) -> None:
        super().__init__(
            scope, id, cluster=cluster, depends_on=depends_on, removal=removal, enabled=enabled, moved_from=moved_from
        )
        with self._build() as site:
            apply_source(site, source, namespace=namespace, wait=wait, ignore_fields=ignore_fields)
