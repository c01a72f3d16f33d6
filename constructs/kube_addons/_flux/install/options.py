"""What to install of Flux."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal

from ..._objects.cloud_identity import Identity
from ..._objects.identity import CRD_KEY, object_key
from ..._objects.objects import DEFAULT_LABELS_PREFIX
from ..._objects.source import LocalSource, ManifestSource
from ..._options import hints
from ..._options.errors import ConfigError, located
from . import releases
from .builder import build_objects
from .policies import network_policies
from .settings import ControllerSettings, InstallSettings, version_of

_WITH_MANIFESTS = ("namespace", "network_policy", "labels_prefix", "ignore_fields")


@dataclass(frozen=True, kw_only=True)
class FluxInstall(InstallSettings):
    """The options of ``flux install``, and typed settings on top. See docs/flux-install.md."""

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
        hints.check("FluxInstall", self, FluxInstall)
        with located("FluxInstall"):
            if not isinstance(self, ManifestInstall):
                if (version := version_of(self)) not in releases.IMAGE_TAGS:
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

    def _check_together(self) -> None:
        defaults = FluxInstall()
        for option in (item.name for item in fields(defaults) if item.name not in _WITH_MANIFESTS):
            if getattr(self, option) != getattr(defaults, option):
                raise ConfigError(f"{option} has no effect on from_manifests; set it in the manifests.")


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
