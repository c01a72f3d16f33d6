"""Flux's source-controller on its own."""

from dataclasses import replace

from kube_addons_providers.framework import Construct

from .._apply.apply import apply
from .._base.addon import Addon, Objects
from .._cluster.cluster import Cluster
from .._flux.install import releases
from .._flux.install.components import components_of
from .._flux.install.options import FluxInstall, ManifestInstall
from .._flux.install.settings import ControllerSettings, LogLevel, NetworkPolicy
from .._objects.removal import RemovalPolicy
from .._objects.source import ManifestSource
from .._options import hints
from .._options.hints import checked
from .._options.kinds import DnsLabel, DnsName, Labels, Registry
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom


class SourceController(Addon):
    """The controller with its account, RBAC, Service and CRDs. See docs/source-controller.md.

    Args:
        version: The Flux release, which selects the image tag and CRDs.
        manifests: Objects to apply in place of the built ones, for any other version.
    """

    namespace: str

    _STANDS_ALONE = True

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        version: str = releases.DEFAULT_VERSION,
        namespace: DnsLabel = "source-system",
        create_namespace: bool = True,
        registry: Registry = FluxInstall.registry,
        image_pull_secret: DnsName | None = None,
        log_level: LogLevel = FluxInstall.log_level,
        watch_all_namespaces: bool = True,
        cluster_domain: DnsName = FluxInstall.cluster_domain,
        network_policy: NetworkPolicy = False,
        settings: ControllerSettings | None = None,
        manage_crds: bool = True,
        crds: ManifestSource | None = None,
        manifests: ManifestSource | None = None,
        wait: bool = True,
        objects: Objects = (),
        namespace_labels: Labels | None = None,
        depends_on: DependsOn = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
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
        )
        self.namespace = namespace
        with self._build() as owner:
            install = FluxInstall(
                version=version,
                namespace=owner.known("namespace", namespace),
                registry=registry,
                image_pull_secret=image_pull_secret,
                log_level=log_level,
                watch_all_namespaces=watch_all_namespaces,
                cluster_domain=cluster_domain,
                network_policy=network_policy,
                controllers={} if settings is None else {releases.SOURCE: settings},
                crds=crds,
            )
            if manifests is None:
                install = replace(install, components=(releases.SOURCE,))
            else:
                install = ManifestInstall(source=manifests, **vars(install))
            hints.check("the install", install, FluxInstall)
            components = components_of(
                owner, install, create_namespace=create_namespace, standalone=True, manage_crds=manage_crds
            )
            apply(owner, "install", components.objects, wait=wait)
        self.add_objects(objects, namespace=namespace)
