"""What the add-ons know of a cluster: its providers, and which add-on owns which object."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kube_addons_providers.elements import for_cdktf
from kube_addons_providers.framework import TerraformProvider
from kube_addons_providers.kubectl import KubectlProvider
from kube_addons_providers.values import Value

from .._options import checks
from .._options.errors import ConfigError
from .._terraform.site import Site

Setting = Value | Sequence[Value] | Mapping[str, "Value | Sequence[Value] | Mapping[str, Value]"]


@dataclass
class Connection:
    site: Site
    settings: Mapping[str, Setting] | None = None
    """The arguments that all three providers share, or None if the user configures the providers."""
    providers: dict[str, TerraformProvider] = field(default_factory=dict)
    google: TerraformProvider | None = None
    gke_name: str | None = None
    _owners: dict[str, str] = field(default_factory=dict)

    def provider(self, name: str) -> TerraformProvider:
        if name not in self.providers:
            checks.one_of("name", name, ("kubectl", "helm", "kubernetes"))
            if self.settings is None:
                raise ConfigError(f"{self.site.path} has no {name} provider; pass {name}= to from_providers.")
            self.providers[name] = self._configure(name, for_cdktf(self.settings))
        return self.providers[name]

    def _configure(self, name: str, settings: dict[str, Any]) -> TerraformProvider:
        alias = self.site.name
        provider: TerraformProvider
        if name == "kubectl":
            # Left alone, this provider falls back on the ambient kubeconfig and lets it win.
            ambient: dict[str, Any] = {"config_path": "", "load_config_file": "host" not in settings}
            return KubectlProvider(self.site.construct, name, alias=alias, **{**ambient, **settings})
        # The prebuilt packages take time to load, so each is imported when first needed.
        if name == "helm":
            from kube_addons_providers.helm import HelmProvider

            provider, settings = HelmProvider(self.site.construct, name, alias=alias), {"kubernetes": settings}
        else:
            from kube_addons_providers.kubernetes import KubernetesProvider

            provider = KubernetesProvider(self.site.construct, name, alias=alias)
        # Overrides, because CDKTF would snake-case the names of an exec plugin's variables.
        for key, value in settings.items():
            provider.add_override(key, value)
        return provider

    def claim(self, key: str, owner: str) -> None:
        """Two owners of an object would undo and delete each other's work."""
        if (first := self._owners.setdefault(key, owner)) != owner:
            raise ConfigError(f"{key} already belongs to {first}; give one of them another name or namespace.")
