"""Any Kubernetes objects as an add-on."""

from collections.abc import Sequence

from kube_addons_providers.framework import Construct

from .._base.addon import Addon
from .._cluster.cluster import Cluster
from .._objects.removal import RemovalPolicy
from .._objects.source import ManifestSource
from .._options.hints import checked
from .._options.kinds import DnsLabel, Wait
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom


class Manifests(Addon):
    """Server-side apply in order: namespaces, CRDs, other built-in objects, workloads, custom resources.

    Args:
        namespace: For the objects that name none.
        wait: Wait for workloads to roll out and for Jobs to finish, each for 20 minutes or for that duration.
        ignore_fields: Dotted paths, such as ``spec.replicas``, whose drift plans no change.
        managed_by: A Flux or ArgoCd that is to apply the objects from Git.
    """

    _STANDS_ALONE = True

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        source: ManifestSource,
        namespace: DnsLabel | None = None,
        wait: Wait = True,
        ignore_fields: Sequence[str] = (),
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
            depends_on=depends_on,
            removal=removal,
            enabled=enabled,
            moved_from=moved_from,
            managed_by=managed_by,
        )
        self.add_objects(source, namespace=namespace, wait=wait, ignore_fields=ignore_fields)
