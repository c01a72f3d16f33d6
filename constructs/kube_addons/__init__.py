"""CDKTF constructs that take an empty Kubernetes cluster to a networked, GitOps-managed one."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__all__ = [
    "Calico",
    "Cluster",
    "ConfigError",
    "ConfigManagement",
    "ConfigSync",
    "ControllerSettings",
    "ExecPlugin",
    "Flux",
    "FluxInstall",
    "FluxSync",
    "GitAuth",
    "GitHubRepository",
    "GitRepository",
    "HelmChart",
    "HelmOperator",
    "HelmOptions",
    "IpPool",
    "ManifestSource",
    "Manifests",
    "PolicyController",
    "RemovalPolicy",
    "Resources",
    "SourceController",
    "Toleration",
]

# Importing CDKTF starts Node, and each provider adds to that, so a name is loaded when first used.
_MODULES = {
    "Calico": "_addons.calico.calico",
    "Cluster": "_cluster.cluster",
    "ConfigError": "_options.errors",
    "ConfigManagement": "_addons.config_sync.config_management",
    "ConfigSync": "_addons.config_sync.config_sync",
    "ControllerSettings": "_flux.install.settings",
    "ExecPlugin": "_cluster.cluster",
    "Flux": "_addons.flux",
    "FluxInstall": "_flux.install.options",
    "FluxSync": "_flux.sync",
    "GitAuth": "_git.auth",
    "GitHubRepository": "_flux.hosts.github.options",
    "GitRepository": "_flux.hosts.plain",
    "HelmChart": "_helm.chart",
    "HelmOperator": "_addons.helm_operator.operator",
    "HelmOptions": "_helm.options",
    "IpPool": "_addons.calico.values",
    "ManifestSource": "_kube.source",
    "Manifests": "_addons.manifests",
    "PolicyController": "_addons.config_sync.config_management",
    "RemovalPolicy": "_kube.removal",
    "Resources": "_kube.resources",
    "SourceController": "_addons.source_controller",
    "Toleration": "_flux.install.settings",
}

if TYPE_CHECKING:
    from ._addons.calico.calico import Calico
    from ._addons.calico.values import IpPool
    from ._addons.config_sync.config_management import ConfigManagement, PolicyController
    from ._addons.config_sync.config_sync import ConfigSync
    from ._addons.flux import Flux
    from ._addons.helm_operator.operator import HelmOperator
    from ._addons.manifests import Manifests
    from ._addons.source_controller import SourceController
    from ._cluster.cluster import Cluster, ExecPlugin
    from ._flux.hosts.github.options import GitHubRepository
    from ._flux.hosts.plain import GitRepository
    from ._flux.install.options import FluxInstall
    from ._flux.install.settings import ControllerSettings, Toleration
    from ._flux.sync import FluxSync
    from ._git.auth import GitAuth
    from ._helm.chart import HelmChart
    from ._helm.options import HelmOptions
    from ._kube.removal import RemovalPolicy
    from ._kube.resources import Resources
    from ._kube.source import ManifestSource
    from ._options.errors import ConfigError
else:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING
