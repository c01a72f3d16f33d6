"""What Config Management and Config Sync have in common."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from ..._apply.apply import apply
from ..._apply.owner import Owner
from ..._apply.sources import managed_objects, with_namespace_labels
from ..._git.auth import Auth, Credentials, GitAuth, Method, check_auth_fits_url, checked_auth, default_auth
from ..._git.url import normalize_git_url
from ..._objects.source import ManifestSource
from ..._options import checks
from ..._options.mappings import merged, present
from ..._options.write_only import SecretValue
from ..._terraform.specs import Dependencies

NAMESPACE = "config-management-system"
Directory = Annotated[str, r"(?s)(?!(?:.*/)?\.\.(?:/|$)).+", "a folder inside the source"]

AUTH_TYPES = {
    Method.SSH_KEY: "ssh",
    Method.COOKIE_FILE: "cookiefile",
    Method.TOKEN: "token",
    Method.GITHUB_APP: "githubapp",
    Method.NONE: "none",
    Method.GCE_NODE: "gcenode",
    Method.GCP_SERVICE_ACCOUNT: "gcpserviceaccount",
    Method.KUBERNETES_SERVICE_ACCOUNT: "k8sserviceaccount",
}


def git_secret(credentials: Credentials) -> dict[str, SecretValue]:
    """The data of the Secret, under the keys that the reconciler reads."""
    data = {
        "ssh": credentials.ssh_key,
        "cookie_file": credentials.cookies,
        "username": credentials.username,
        "token": credentials.token,
        "github-app-private-key": credentials.app_key,
        "github-app-installation-id": credentials.installation_id,
        "github-app-application-id": credentials.app_id,
        "github-app-client-id": credentials.client_id,
    }
    return present(**data)


def git_auth(url: str, auth: GitAuth | None, *unsupported: Method) -> Auth:
    url = normalize_git_url(url)
    methods = [method for method in AUTH_TYPES if method not in (*unsupported, Method.KUBERNETES_SERVICE_ACCOUNT)]
    auth = checked_auth(default_auth(url) if auth is None else auth, methods)
    check_auth_fits_url(auth, url)
    return auth


def repository_url(url: str) -> str:
    """Git reads the port of ``git@host:2222/org/repo.git`` as a folder. Any other address stays as it is."""
    normal = normalize_git_url(url)
    return normal if re.match(r"ssh://[^/]+:\d+/", normal) else url


def install_operator(
    owner: Owner,
    source: ManifestSource | None,
    default: ManifestSource,
    *,
    install: bool,
    wait: bool,
    ignore_fields: Sequence[str],
) -> Dependencies:
    options = ("install_operator", "operator")
    objects = managed_objects(owner, "config_sync_operator", source or default, manage=install, options=options)
    return apply(
        owner, "install", with_namespace_labels(owner, NAMESPACE, objects), wait=wait, ignore_fields=ignore_fields
    )


def with_extra_fields(spec: Mapping[str, Any], extra: Mapping[str, Any] | None) -> dict[str, Any]:
    checks.known("spec", extra, "it is merged at synth")
    return merged(spec, extra or {})
