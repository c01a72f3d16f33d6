"""Any Kubernetes objects as an add-on."""

from collections.abc import Sequence

from kube_addons_providers.framework import Construct

from .._base.addon import Addon
from .._cluster.cluster import Cluster
from .._objects.objects import namespace_object
from .._objects.removal import RemovalPolicy
from .._objects.source import ManifestSource
from .._options.errors import ConfigError
from .._options.hints import checked
from .._options.kinds import Dicts, DnsLabel, Labels, Wait
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom


class Manifests(Addon):
    """Applies any Kubernetes objects with server-side apply, each as one Terraform resource and after what it needs.

    Example::

        namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
        Manifests(stack, "shop", cluster=cluster, objects=[namespace])

    Args:
        cluster: The cluster to install on.
        source: A file, a folder, text or a URL with the objects.
        objects: Objects as dicts. With a ``source`` too, they come after its objects.
        namespace: For the objects that name none. It is not made, unless it has ``namespace_labels``.
        namespace_labels: Labels for that namespace.
        wait: Wait for workloads to roll out and for Jobs to finish, each for 20 minutes or for this duration. Turn it
            off if one needs a custom resource of the same source, since those come last.
        ignore_fields: Dotted paths, such as ``spec.replicas``, whose drift plans no change. An update still sets them.
        depends_on: Add-ons, resources or other constructs to wait for, beyond those that the library knows of.
        removal: What may be deleted when the add-on, or one of its objects, leaves the app.
        enabled: Pass False to remove the add-on. After that deploy you can drop it from the app.
        moved_from: The id that the add-on had in version 0.2.0 or earlier, or the name of a ``helm_release`` of this
            stack that it takes over.
        managed_by: A ``Flux`` or ``ArgoCd`` that is to run the add-on from Git.
    """

    _STANDS_ALONE = True

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        source: ManifestSource | None = None,
        objects: Dicts | None = None,
        namespace: DnsLabel | None = None,
        namespace_labels: Labels | None = None,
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
        if source is None and objects is None:
            raise ConfigError(f"{self.node.path}: there is nothing to apply; pass source= or objects=.")
        if namespace_labels and namespace is None:
            raise ConfigError(f"{self.node.path}: namespace_labels needs a namespace; pass namespace=.")
        if namespace_labels and namespace is not None:
            self.add_objects([namespace_object(namespace, namespace_labels)])
        for given in (item for item in (source, objects) if item is not None):
            self.add_objects(given, namespace=namespace, wait=wait, ignore_fields=ignore_fields)
