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
    "Calico": "_calico.calico",
    "Cluster": "_core.cluster",
    "ConfigError": "_core.errors",
    "ConfigManagement": "_config_sync.config_management",
    "ConfigSync": "_config_sync.config_sync",
    "ControllerSettings": "_flux.settings",
    "ExecPlugin": "_core.cluster",
    "Flux": "_flux.flux",
    "FluxInstall": "_flux.install",
    "FluxSync": "_flux.sync",
    "GitAuth": "_core.git_auth",
    "GitHubRepository": "_flux.repository",
    "GitRepository": "_flux.repository",
    "HelmChart": "_core.helm_options",
    "HelmOperator": "_helm_operator.operator",
    "HelmOptions": "_core.helm_options",
    "IpPool": "_calico.values",
    "ManifestSource": "_core.source",
    "Manifests": "_core.manifests",
    "PolicyController": "_config_sync.config_management",
    "RemovalPolicy": "_core.removal",
    "Resources": "_core.resources",
    "SourceController": "_flux.source_controller",
    "Toleration": "_flux.settings",
}

if TYPE_CHECKING:
    from ._calico.calico import Calico
    from ._calico.values import IpPool
    from ._config_sync.config_management import ConfigManagement, PolicyController
    from ._config_sync.config_sync import ConfigSync
    from ._core.cluster import Cluster, ExecPlugin
    from ._core.errors import ConfigError
    from ._core.git_auth import GitAuth
    from ._core.helm_options import HelmChart, HelmOptions
    from ._core.manifests import Manifests
    from ._core.removal import RemovalPolicy
    from ._core.resources import Resources
    from ._core.source import ManifestSource
    from ._flux.flux import Flux
    from ._flux.install import FluxInstall
    from ._flux.repository import GitHubRepository, GitRepository
    from ._flux.settings import ControllerSettings, Toleration
    from ._flux.source_controller import SourceController
    from ._flux.sync import FluxSync
    from ._helm_operator.operator import HelmOperator
else:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(_import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__


del TYPE_CHECKING
