"""Puts a FluxInstall into a bundle, and reads from it what the sync needs to know."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ..._kube.addon_site import AddonSite
from ..._kube.bundle import Bundle
from ..._kube.objects import Object
from ..._kube.selection import Selection
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.tokens import is_token
from ..._terraform.expressions import fn
from ..sync import SyncApi
from . import releases
from .builder import build_objects
from .options import FluxInstall, ManifestInstall
from .policies import network_policies


@dataclass(frozen=True)
class Components:
    bundle: Bundle
    names: list[str] | None
    """The controllers, or None if only Terraform can read them."""
    api: SyncApi = field(default_factory=SyncApi)


def bundle_components(
    site: AddonSite,
    install: FluxInstall,
    *,
    create_namespace: bool,
    annotations: Mapping[str, str] | None = None,
    is_committed: bool = False,
    standalone: bool = False,
    manage_crds: bool = True,
) -> Components:
    bundle = Bundle(site, "install", annotations, is_committed=is_committed)
    checks.flag("create_namespace", create_namespace)
    if not create_namespace:
        bundle.leave_namespace(install.namespace)
    if not isinstance(install, ManifestInstall):
        version = releases.version_of(install)
        url, components = releases.release_url(version), releases.components_of(install)
        bundle.add_crds(install.crds, url, manage=manage_crds, components=components)
        objects = build_objects(
            install, releases.IMAGE_TAGS.get(version) or _released_tags(bundle, install), standalone=standalone
        )
        bundle.add_objects(item for item in objects if create_namespace or item["kind"] != "Namespace")
        return Components(bundle, components)
    bundle.add_source(install.source, Selection(without_namespaces=not create_namespace))
    bundle.add_objects(network_policies(install, {}))
    if bundle.downloaded_text is not None:
        return Components(bundle, None)
    objects = bundle.local_objects
    deployments = [item["metadata"] for item in objects if item["kind"] == "Deployment"]
    for namespace in (metadata.get("namespace") for metadata in deployments):
        if namespace != install.namespace and not is_token(install.namespace):
            raise ConfigError(f"the manifests are for the namespace {namespace!r}; pass namespace={namespace!r}.")
    return Components(bundle, [metadata["name"] for metadata in deployments], _served_api(objects))


def _released_tags(bundle: Bundle, install: FluxInstall) -> dict[str, str]:
    """For a patch release that the table lacks, from the file that its CRDs come from."""
    site, version = bundle.site, releases.version_of(install)
    patterns = {name: rf"/{name}:(v[0-9]+\.[0-9]+\.[0-9]+)" for name in releases.components_of(install)}
    site.warn(f"Flux {version} is newer than this library. Only its CRDs and image tags are the release's own.")
    if (text := bundle.downloaded_text) is not None:
        tags = {name: fn.regex(pattern, text).at(0) for name, pattern in patterns.items()}
        return {name: site.token(site.local(f"{name}_tag", tag)) for name, tag in tags.items()}
    local = str(bundle.source_objects)
    found = {name: re.search(pattern, local) for name, pattern in patterns.items()}
    if not all(found.values()):
        raise ConfigError(
            f"the image tags of {version} are read beside its CRDs; pass its whole install.yaml as crds=, "
            "or use manifests of your own."
        )
    return {name: match[1] for name, match in found.items() if match}


def _served_api(objects: list[Object]) -> SyncApi:
    stored = {
        item["spec"].get("names", {}).get("kind"): version
        for item in objects
        if item["kind"] == "CustomResourceDefinition" and item["metadata"]["name"].endswith(".toolkit.fluxcd.io")
        for version in item.get("spec", {}).get("versions", [])
        if version.get("storage")
    }
    if "GitRepository" not in stored or "Kustomization" not in stored:
        return SyncApi()
    spec = stored["Kustomization"].get("schema", {}).get("openAPIV3Schema", {}).get("properties", {}).get("spec", {})
    versions = {kind: version["name"] for kind, version in stored.items()}
    return SyncApi(versions, "deletionPolicy" in spec.get("properties", {}))
