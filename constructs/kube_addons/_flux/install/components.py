"""Puts a FluxInstall into a bundle, and reads from it what the sync needs to know."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..._kube.addon_site import AddonSite
from ..._kube.bundle import Bundle
from ..._kube.identity import object_key
from ..._kube.objects import Object
from ..._kube.selection import Selection
from ..._kube.source import RemoteSource
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.tokens import is_token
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
    standalone: bool = False,
    manage_crds: bool = True,
) -> Components:
    bundle = Bundle(site, "install", annotations)
    checks.flag("create_namespace", create_namespace)
    if not create_namespace:
        bundle.leave_namespace(install.namespace)
    if not isinstance(install, ManifestInstall):
        objects = build_objects(install, standalone=standalone)
        bundle.add_objects(item for item in objects if create_namespace or item["kind"] != "Namespace")
        bundle.boilerplate = {object_key(item): fields for item in objects if (fields := _boilerplate(item))}
        url = releases.release_url(releases.version_of(install))
        bundle.add_crds(install.crds, url, manage=manage_crds, components=releases.components_of(install))
        return Components(bundle, releases.components_of(install))
    bundle.add_source(install.source, Selection(without_namespaces=not create_namespace))
    bundle.add_objects(network_policies(install, {}))
    if isinstance(install.source, RemoteSource):
        return Components(bundle, None)
    objects = bundle.local_objects
    deployments = [item["metadata"] for item in objects if item["kind"] == "Deployment"]
    for namespace in (metadata.get("namespace") for metadata in deployments):
        if namespace != install.namespace and not is_token(install.namespace):
            raise ConfigError(f"the manifests are for the namespace {namespace!r}; pass namespace={namespace!r}.")
    return Components(bundle, [metadata["name"] for metadata in deployments], _served_api(objects))


def _boilerplate(kube_object: Object) -> list[str]:
    """Flux's fixed labels. A plan still shows the object's name and namespace."""
    if kube_object["kind"] == "Namespace" or "annotations" in kube_object["metadata"]:
        return []
    return ["metadata", "spec.template.metadata"] if kube_object["kind"] == "Deployment" else ["metadata"]


def _served_api(objects: list[Object]) -> SyncApi:
    stored = {
        item["metadata"]["name"]: version
        for item in objects
        if item["kind"] == "CustomResourceDefinition"
        for version in item.get("spec", {}).get("versions", [])
        if version.get("storage")
    }
    source = stored.get("gitrepositories.source.toolkit.fluxcd.io")
    kustomize = stored.get("kustomizations.kustomize.toolkit.fluxcd.io")
    if not source or not kustomize:
        return SyncApi()
    spec = kustomize.get("schema", {}).get("openAPIV3Schema", {}).get("properties", {}).get("spec", {})
    return SyncApi(source["name"], kustomize["name"], "deletionPolicy" in spec.get("properties", {}))
