"""What to install of Flux."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from ..._kube.objects import CRD_KEY, DEFAULT_LABELS_PREFIX, object_key
from ..._kube.source import ManifestSource, is_remote, read_objects
from ..._options import checks
from ..._options.errors import ConfigError, located
from . import releases
from .builder import build_objects
from .policies import network_policies
from .settings import ControllerSettings

_WITH_MANIFESTS = ("namespace", "network_policy", "labels_prefix", "ignore_fields", "_manifests")


@dataclass(frozen=True, kw_only=True)
class FluxInstall:
    """The options of ``flux install``, and typed settings on top. See docs/flux.md."""

    version: str = releases.DEFAULT_VERSION
    namespace: str = "flux-system"
    components: Sequence[str] = releases.DEFAULT_COMPONENTS
    extra_components: Sequence[str] = ()
    image_automation: bool = False
    registry: str = "ghcr.io/fluxcd"
    image_pull_secret: str | None = None
    log_level: str = "info"
    cluster_domain: str = "cluster.local"
    watch_all_namespaces: bool = True
    toleration_keys: Sequence[str] = ()
    network_policy: bool | Literal["isolated"] = True
    labels_prefix: str = DEFAULT_LABELS_PREFIX
    controllers: Mapping[str, ControllerSettings] = field(default_factory=dict)
    multi_tenant: bool = False
    crds: ManifestSource | None = None
    ignore_fields: Sequence[str] = ()
    _manifests: ManifestSource | None = field(default=None, repr=False)

    @staticmethod
    def from_manifests(
        source: ManifestSource,
        *,
        namespace: str = "flux-system",
        network_policy: Literal["isolated", False] = False,
        labels_prefix: str = DEFAULT_LABELS_PREFIX,
        ignore_fields: Sequence[str] = (),
    ) -> "FluxInstall":
        """Any Flux version, as ``flux install --export`` printed it. ``network_policy`` adds to the file."""
        return FluxInstall(
            _manifests=source,
            namespace=namespace,
            network_policy=network_policy,
            labels_prefix=labels_prefix,
            ignore_fields=ignore_fields,
        )

    def objects(self) -> list[dict[str, Any]]:
        """Every object but the CRDs."""
        with located("FluxInstall"):
            self._check()
            if self._manifests is None:
                return build_objects(self)
            if is_remote(self._manifests):
                raise ConfigError("objects() cannot list a remote source, which only Terraform reads; use a file.")
            own = [item for item in read_objects(self._manifests) if not object_key(item).startswith(CRD_KEY)]
            return own + network_policies(self, {})

    @property
    def _version(self) -> str:
        return "v" + self.version.removeprefix("v")

    @property
    def _components(self) -> list[str]:
        image = (releases.IMAGE_REFLECTOR, releases.IMAGE_AUTOMATION) if self.image_automation else ()
        return list(dict.fromkeys((*self.components, *self.extra_components, *image)))

    def _check(self) -> None:
        checks.dns_label("namespace", self.namespace)
        checks.dns_name("labels_prefix", self.labels_prefix)
        checks.sequence("ignore_fields", self.ignore_fields)
        if not isinstance(self.network_policy, bool) and self.network_policy != "isolated":
            checks.refuse("network_policy", self.network_policy, "True (Flux's own), 'isolated' or False")
        if self._manifests is None:
            self._check_builder_options()
            return
        checks.instance("source", self._manifests, ManifestSource)
        defaults = FluxInstall()
        for option in (item.name for item in fields(self) if item.name not in _WITH_MANIFESTS):
            if getattr(self, option) != getattr(defaults, option):
                raise ConfigError(f"{option} has no effect on from_manifests; set it in the manifests.")

    def _check_builder_options(self) -> None:
        checks.known("version", self.version, "the image tags are looked up at synth")
        if not isinstance(self.version, str) or self._version not in releases.IMAGE_TAGS:
            known = ", ".join(releases.IMAGE_TAGS)
            checks.refuse("version", self.version, f"one of {known}, or FluxInstall.from_manifests for any other")
        for option in ("image_automation", "watch_all_namespaces", "multi_tenant"):
            checks.flag(option, getattr(self, option))
        for option in ("components", "extra_components", "toleration_keys"):
            checks.sequence(option, getattr(self, option))
        if not self._components:
            checks.refuse("components", self.components, "at least one controller")
        for component in self._components:
            checks.known("a component", component, "the objects are built at synth")
            checks.one_of("a component", component, releases.COMPONENTS)
        for key in self.toleration_keys:
            checks.label_key("an item of toleration_keys", key)
        checks.registry("registry", self.registry)
        if self.image_pull_secret is not None:
            checks.dns_name("image_pull_secret", self.image_pull_secret)
        checks.one_of("log_level", self.log_level, ("debug", "info", "error"))
        checks.dns_name("cluster_domain", self.cluster_domain)
        checks.instance("controllers", self.controllers, Mapping)
        for name, settings in self.controllers.items():
            checks.known("a key of controllers", name, "the objects are built at synth")
            checks.one_of("a key of controllers", name, self._components)
            with located(f"controllers[{name!r}]"):
                checks.instance("the value", settings, ControllerSettings)
                settings._check()
