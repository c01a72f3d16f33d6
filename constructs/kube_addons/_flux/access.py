"""The URL and Secret with which Flux reaches a repository."""

import re
from dataclasses import dataclass

from .._git.auth import (
    Auth,
    Credentials,
    GeneratedKey,
    GitAuth,
    Method,
    check_auth_fits_url,
    checked_auth,
    default_auth,
)
from .._git.url import known_hosts_text
from .._kube.yaml.writer import Computed
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import STRING_TOKEN
from .._terraform.expressions import fn
from .hosts.host import Host

_AZURE_DEVOPS = r"ssh://[^@/]+@(?:ssh\.dev\.azure\.com|vs-ssh\.visualstudio\.com)[:/]"


@dataclass(frozen=True)
class Access:
    auth: Auth
    url: str
    known_hosts: str | None
    app_api_url: str | None

    @property
    def manifest_url(self) -> str | Computed:
        """Providers give clone addresses as ``git@host:path``, which Flux refuses."""
        if STRING_TOKEN.fullmatch(self.url):
            return Computed(lambda url: fn.replace(url, "/^([^:/]+@[^:/]+):[/]*/", "ssh://$1/"), self.url)
        return self.url


def resolve_access(host: Host, auth: GitAuth | None) -> Access:
    if auth is None:
        auth = default_auth(host.url(over_ssh=True))
    auth = checked_auth(auth, (Method.SSH_KEY, Method.TOKEN, Method.GITHUB_APP, Method.NONE))
    if auth.credentials().client_id is not None:
        raise ConfigError("Flux knows a GitHub App by its app_id; pass that in place of client_id.")
    over_ssh = auth.method == Method.SSH_KEY
    url = host.url(over_ssh=over_ssh)
    check_auth_fits_url(auth, url)
    if isinstance(auth, GeneratedKey) and auth.algorithm != "RSA" and re.match(_AZURE_DEVOPS, url):
        raise ConfigError("Azure DevOps takes RSA keys only; pass auth=GitAuth.generated_key(algorithm='RSA').")
    needs_hosts = over_ssh and auth.secret_name is None
    return Access(auth, url, known_hosts_text(host.known_hosts, url) if needs_hosts else None, host.app_api_url)


def secret_values(access: Access, credentials: Credentials) -> dict[str, str]:
    """The data of the Secret, under the keys that source-controller reads."""
    data = {
        "identity": credentials.ssh_key,
        "identity.pub": credentials.public_key,
        "known_hosts": access.known_hosts,
        "username": credentials.username,
        "password": credentials.token,
        "githubAppID": credentials.app_id,
        "githubAppInstallationID": credentials.installation_id,
        "githubAppPrivateKey": credentials.app_key,
        "githubAppBaseURL": credentials.app_key and access.app_api_url,
    }
    return present(**data)
