"""Flux's source-controller on its own."""

from dataclasses import replace
from typing import Literal

from kube_addons_providers.framework import Construct

from .._cluster.cluster import Cluster
from .._construct.addon import Addon
from .._flux.install import releases
from .._flux.install.components import bundle_components
from .._flux.install.options import FluxInstall, ManifestInstall, check_install
from .._flux.install.settings import ControllerSettings
from .._kube.apply import apply
from .._kube.guards.moves import MovedFrom
from .._kube.removal import RemovalPolicy
from .._kube.source import ManifestSource
from .._terraform.dependencies import DependsOn


class SourceController(Addon):
    """The controller with its account, RBAC, Service and CRDs. See docs/source-controller.md.

    Args:
        version: The Flux release, which selects the image tag and CRDs.
        manifests: Objects to apply in place of the built ones, for any other version.
    """

    namespace: str

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        cluster: Cluster,
        version: str = releases.DEFAULT_VERSION,
        namespace: str = "source-system",
        create_namespace: bool = True,
        registry: str = FluxInstall.registry,
        image_pull_secret: str | None = None,
        log_level: str = FluxInstall.log_level,
        watch_all_namespaces: bool = True,
        cluster_domain: str = FluxInstall.cluster_domain,
        network_policy: bool | Literal["isolated"] = False,
        settings: ControllerSettings | None = None,
        manage_crds: bool = True,
        crds: ManifestSource | None = None,
        manifests: ManifestSource | None = None,
        wait: bool = True,
        depends_on: DependsOn = (),
        removal: RemovalPolicy = RemovalPolicy.RETAIN,
        enabled: bool = True,
        moved_from: MovedFrom = (),
    ) -> None:
        super().__init__(
            scope, id, cluster=cluster, depends_on=depends_on, removal=removal, enabled=enabled, moved_from=moved_from
        )
        self.namespace = namespace
        with self._build() as site:
            install = FluxInstall(
                version=version,
                namespace=namespace,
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
            check_install(install)
            components = bundle_components(
                site, install, create_namespace=create_namespace, standalone=True, manage_crds=manage_crds
            )
            apply(components.bundle, wait=wait)
