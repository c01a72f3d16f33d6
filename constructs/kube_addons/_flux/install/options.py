"""What to install of Flux."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from ..._objects.cloud_identity import Identity
from ..._objects.identity import CRD_KEY, object_key
from ..._objects.objects import DEFAULT_LABELS_PREFIX
from ..._objects.source import LocalSource, ManifestSource
from ..._options import checks
from ..._options.errors import ConfigError, located
from . import releases
from .builder import build_objects
from .policies import network_policies
from .settings import ControllerSettings, check_settings

_WITH_MANIFESTS = ("namespace", "network_policy", "labels_prefix", "ignore_fields")


@dataclass(frozen=True, kw_only=True)
class FluxInstall:
    """The options of ``flux install``, and typed settings on top. See docs/flux-install.md."""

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
        return ManifestInstall(
            source=source,
            namespace=namespace,
            network_policy=network_policy,
            labels_prefix=labels_prefix,
            ignore_fields=ignore_fields,
        )

    def objects(self) -> list[dict[str, Any]]:
        """Every object but the CRDs."""
        with located("FluxInstall"):
            check_install(self)
            if not isinstance(self, ManifestInstall):
                if (version := releases.version_of(self)) not in releases.IMAGE_TAGS:
                    raise ConfigError(f"objects() does not know the image tags of {version}, which only Flux looks up.")
                return build_objects(self, releases.IMAGE_TAGS[version])
            if not isinstance(self.source, LocalSource):
                raise ConfigError("objects() cannot list a remote source, which only an add-on downloads; use a file.")
            own = [item for item in self.source.read() if not object_key(item).startswith(CRD_KEY)]
            return own + network_policies(self, {})


@dataclass(frozen=True, kw_only=True)
class ManifestInstall(FluxInstall):
    """An install whose objects come from the user's manifests, and not from the builder."""

    source: ManifestSource = field(repr=False)


def with_source_identity(install: FluxInstall, identity: Identity | None) -> FluxInstall:
    if identity is None:
        return install
    if isinstance(install, ManifestInstall):
        raise ConfigError("identity has no effect on from_manifests; set it in the manifests, and pass provider=.")
    settings = install.controllers.get(releases.SOURCE, ControllerSettings())
    annotations = {**settings.service_account_annotations, **identity.annotations()}
    labels = {**settings.pod_labels, **(identity.pod_labels() or {})}
    settings = replace(settings, service_account_annotations=annotations, pod_labels=labels)
    return replace(install, controllers={**install.controllers, releases.SOURCE: settings})


def check_install(install: FluxInstall) -> None:
    checks.dns_label("namespace", install.namespace)
    checks.dns_name("labels_prefix", install.labels_prefix)
    checks.sequence("ignore_fields", install.ignore_fields)
    if not isinstance(install.network_policy, bool) and install.network_policy != "isolated":
        checks.refuse("network_policy", install.network_policy, "True (Flux's own), 'isolated' or False")
    if not isinstance(install, ManifestInstall):
        _check_builder_options(install)
        return
    checks.instance("source", install.source, ManifestSource)
    defaults = FluxInstall()
    for option in (item.name for item in fields(defaults) if item.name not in _WITH_MANIFESTS):
        if getattr(install, option) != getattr(defaults, option):
            raise ConfigError(f"{option} has no effect on from_manifests; set it in the manifests.")


def _check_builder_options(install: FluxInstall) -> None:
    checks.known("version", install.version, "the image tags are looked up at synth")
    if not isinstance(install.version, str) or not releases.is_supported(releases.version_of(install)):
        known = " or ".join(f"{version[:-1]}x" for version in releases.IMAGE_TAGS if version.endswith(".0"))
        checks.refuse("version", install.version, f"a release of {known}, or FluxInstall.from_manifests for any other")
    for option in ("image_automation", "watch_all_namespaces", "multi_tenant"):
        checks.flag(option, getattr(install, option))
    for option in ("components", "extra_components", "toleration_keys"):
        checks.sequence(option, getattr(install, option))
    if not releases.components_of(install):
        checks.refuse("components", install.components, "at least one controller")
    for component in releases.components_of(install):
        checks.known("a component", component, "the objects are built at synth")
        checks.one_of("a component", component, releases.COMPONENTS)
    for key in install.toleration_keys:
        checks.label_key("an item of toleration_keys", key)
    checks.registry("registry", install.registry)
    if install.image_pull_secret is not None:
        checks.dns_name("image_pull_secret", install.image_pull_secret)
    checks.one_of("log_level", install.log_level, ("debug", "info", "error"))
    checks.dns_name("cluster_domain", install.cluster_domain)
    checks.instance("controllers", install.controllers, Mapping)
    for name, settings in install.controllers.items():
        checks.known("a key of controllers", name, "the objects are built at synth")
        checks.one_of("a key of controllers", name, releases.components_of(install))
        with located(f"controllers[{name!r}]"):
            checks.instance("the value", settings, ControllerSettings)
            check_settings(settings)
