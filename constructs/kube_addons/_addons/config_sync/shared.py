"""What Config Management and Config Sync have in common."""

from collections.abc import Mapping, Sequence
from typing import Any

from kube_addons_providers.framework import ITerraformDependable

from ..._git.auth import GitAuth, check_auth, check_auth_fits_url, default_auth
from ..._git.url import normalize_git_url
from ..._kube.addon import AddonSite
from ..._kube.apply import apply
from ..._kube.bundle import Bundle
from ..._kube.source import ManifestSource
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.mappings import merged
from ..._options.tokens import is_token

NAMESPACE = "config-management-system"

AUTH_TYPES = {
    "ssh_key": "ssh",
    "cookie_file": "cookiefile",
    "token": "token",
    "github_app": "githubapp",
    "none": "none",
    "gce_node": "gcenode",
    "gcp_service_account": "gcpserviceaccount",
    "kubernetes_service_account": "k8sserviceaccount",
}
_GIT_KEYS = {"private_key": "ssh", "cookies": "cookie_file", "username": "username", "token": "token"}
_GITHUB_APP_KEYS = {
    "private_key": "github-app-private-key",
    "installation_id": "github-app-installation-id",
    "app_id": "github-app-application-id",
    "client_id": "github-app-client-id",
}


def git_secret_keys(auth: GitAuth) -> Mapping[str, str]:
    return _GITHUB_APP_KEYS if auth._method == "github_app" else _GIT_KEYS


def git_auth(url: str, auth: GitAuth | None, *unsupported: str) -> GitAuth:
    url = normalize_git_url(url)
    if auth is None:
        auth = default_auth(url)
    check_auth(auth, [name for name in AUTH_TYPES if name not in (*unsupported, "kubernetes_service_account")])
    check_auth_fits_url(auth, url)
    return auth


def install_operator(
    site: AddonSite,
    source: ManifestSource | None,
    default: ManifestSource,
    *,
    install: bool,
    wait: bool,
    ignore_fields: Sequence[str],
) -> list[ITerraformDependable]:
    checks.flag("install_operator", install)
    bundle = Bundle(site, "install")
    if install:
        bundle.add_source(default if source is None else source)
    elif source is not None:
        raise ConfigError("operator has no effect with install_operator=False; drop one.")
    else:
        bundle.may_drop.update(("namespaces", "crds", "config", "workloads", "custom"))
    return apply(bundle, wait=wait, ignore_fields=ignore_fields)


def with_extra_fields(spec: Mapping[str, Any], extra: Mapping[str, Any] | None) -> dict[str, Any]:
    if extra is not None:
        checks.known("spec", extra, "it is merged at synth")
        checks.instance("spec", extra, Mapping)
    return merged(spec, extra or {})


def check_directory(option: str, value: str | None) -> None:
    if value is not None:
        checks.text(option, value)
        if not is_token(value) and ".." in value.split("/"):
            checks.refuse(option, value, "a folder inside the source")
