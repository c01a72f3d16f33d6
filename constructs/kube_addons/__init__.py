"""CDKTF constructs that take an empty Kubernetes cluster to a networked, GitOps-managed one."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__all__ = [
    "Addon",
    "Bucket",
    "Calico",
    "CertManager",
    "ChartAddon",
    "ChartOptions",
    "Cilium",
    "CloudIdentity",
    "Cluster",
    "ClusterIssuer",
    "ConfigError",
    "ConfigManagement",
    "ConfigSync",
    "ControllerSettings",
    "DnsProvider",
    "ExecPlugin",
    "ExternalDns",
    "ExternalSecrets",
    "Flux",
    "FluxInstall",
    "FluxObject",
    "FluxSync",
    "Gateway",
    "GatewayApi",
    "GitAuth",
    "GitHubRepository",
    "GitLabRepository",
    "GitRepository",
    "HelmChart",
    "HelmOperator",
    "HelmOptions",
    "HelmRelease",
    "IpPool",
    "KubePrometheusStack",
    "ManifestSource",
    "Manifests",
    "MetricsServer",
    "OciRepository",
    "PolicyController",
    "Proxy",
    "RemovalPolicy",
    "Resources",
    "SecretStore",
    "Signature",
    "SourceController",
    "Toleration",
    "Traefik",
    "WriteOnly",
]

# Importing CDKTF starts Node, and each provider adds to that, so a name is loaded when first used.
_MODULES = {
    "Addon": "_construct.addon",
    "Bucket": "_flux.sources.bucket",
    "Calico": "_addons.calico.calico",
    "CertManager": "_catalogue.cert_manager",
    "ChartAddon": "_construct.chart_addon",
    "ChartOptions": "_construct.chart_addon",
    "Cilium": "_catalogue.cilium",
    "CloudIdentity": "_kube.cloud_identity",
    "Cluster": "_cluster.cluster",
    "ClusterIssuer": "_catalogue.cert_manager",
    "ConfigError": "_options.errors",
    "ConfigManagement": "_addons.config_sync.config_management",
    "ConfigSync": "_addons.config_sync.config_sync",
    "ControllerSettings": "_flux.install.settings",
    "DnsProvider": "_catalogue.external_dns",
    "ExecPlugin": "_cluster.cluster",
    "ExternalDns": "_catalogue.external_dns",
    "ExternalSecrets": "_catalogue.external_secrets",
    "Flux": "_addons.flux",
    "FluxInstall": "_flux.install.options",
    "FluxObject": "_flux.objects.builders",
    "FluxSync": "_flux.sync",
    "Gateway": "_catalogue.traefik",
    "GatewayApi": "_catalogue.gateway_api",
    "GitAuth": "_git.auth",
    "GitHubRepository": "_flux.hosts.github.options",
    "GitLabRepository": "_flux.hosts.gitlab.options",
    "GitRepository": "_flux.hosts.plain",
    "HelmChart": "_helm.chart",
    "HelmOperator": "_addons.helm_operator.operator",
    "HelmOptions": "_helm.options",
    "HelmRelease": "_addons.helm_release",
    "IpPool": "_addons.calico.values",
    "KubePrometheusStack": "_catalogue.kube_prometheus_stack",
    "ManifestSource": "_kube.source",
    "Manifests": "_addons.manifests",
    "MetricsServer": "_catalogue.metrics_server",
    "OciRepository": "_flux.sources.oci",
    "PolicyController": "_addons.config_sync.config_management",
    "Proxy": "_flux.sources.network",
    "RemovalPolicy": "_kube.removal",
    "Resources": "_kube.resources",
    "SecretStore": "_catalogue.external_secrets",
    "Signature": "_flux.sources.signature",
    "SourceController": "_addons.source_controller",
    "Toleration": "_kube.tolerations",
    "Traefik": "_catalogue.traefik",
    "WriteOnly": "_options.write_only",
}

if TYPE_CHECKING:
    from ._addons.calico.calico import Calico
    from ._addons.calico.values import IpPool
    from ._addons.config_sync.config_management import ConfigManagement, PolicyController
    from ._addons.config_sync.config_sync import ConfigSync
    from ._addons.flux import Flux
    from ._addons.helm_operator.operator import HelmOperator
    from ._addons.helm_release import HelmRelease
    from ._addons.manifests import Manifests
    from ._addons.source_controller import SourceController
    from ._catalogue.cert_manager import CertManager, ClusterIssuer
    from ._catalogue.cilium import Cilium
    from ._catalogue.external_dns import DnsProvider, ExternalDns
    from ._catalogue.external_secrets import ExternalSecrets, SecretStore
    from ._catalogue.gateway_api import GatewayApi
    from ._catalogue.kube_prometheus_stack import KubePrometheusStack
    from ._catalogue.metrics_server import MetricsServer
    from ._catalogue.traefik import Gateway, Traefik
    from ._cluster.cluster import Cluster, ExecPlugin
    from ._construct.addon import Addon
    from ._construct.chart_addon import ChartAddon, ChartOptions
    from ._flux.hosts.github.options import GitHubRepository
    from ._flux.hosts.gitlab.options import GitLabRepository
    from ._flux.hosts.plain import GitRepository
    from ._flux.install.options import FluxInstall
    from ._flux.install.settings import ControllerSettings
    from ._flux.objects.builders import FluxObject
    from ._flux.sources.bucket import Bucket
    from ._flux.sources.network import Proxy
    from ._flux.sources.oci import OciRepository
    from ._flux.sources.signature import Signature
    from ._flux.sync import FluxSync
    from ._git.auth import GitAuth
    from ._helm.chart import HelmChart
    from ._helm.options import HelmOptions
    from ._kube.cloud_identity import CloudIdentity
    from ._kube.removal import RemovalPolicy
    from ._kube.resources import Resources
    from ._kube.source import ManifestSource
    from ._kube.tolerations import Toleration
    from ._options.errors import ConfigError
    from ._options.write_only import WriteOnly
else:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING
