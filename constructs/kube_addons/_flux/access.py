"""The URL and Secret with which Flux reaches a repository."""

from dataclasses import dataclass

from .._git.auth import GitAuth, check_auth, check_auth_fits_url, default_auth
from .._git.credentials import Credentials
from .._git.url import known_hosts_text
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import STRING_TOKEN
from .._terraform.templates import Computed
from .hosts.github.options import GitHubRepository, GitRepository

_SECRET_KEYS = {
    "private_key": "identity",
    "public_key": "identity.pub",
    "username": "username",
    "token": "password",
}
_GITHUB_APP_KEYS = {
    "app_id": "githubAppID",
    "installation_id": "githubAppInstallationID",
    "private_key": "githubAppPrivateKey",
}


@dataclass(frozen=True)
class Access:
    auth: GitAuth
    url: str
    known_hosts: str | None
    enterprise_api: str | None

    @property
    def manifest_url(self) -> str | Computed:
        """Providers give clone addresses as ``git@host:path``, which Flux refuses."""
        if STRING_TOKEN.fullmatch(self.url):
            return Computed('replace({}, "/^([^:/]+@[^:/]+):[/]*/", "ssh://$1/")', self.url)
        return self.url


def resolve_access(repository: GitHubRepository | GitRepository, auth: GitAuth | None) -> Access:
    if auth is None:
        auth = default_auth(repository._url(over_ssh=True))
    check_auth(auth, ("ssh_key", "token", "github_app", "none"))
    if "client_id" in auth._values:
        raise ConfigError("Flux knows a GitHub App by its app_id; pass that in place of client_id.")
    over_ssh = auth._protocol == "ssh_key"
    url = repository._url(over_ssh)
    check_auth_fits_url(auth, url)
    needs_hosts = over_ssh and auth._existing_secret is None
    return Access(
        auth,
        url,
        known_hosts_text(repository.known_hosts, url) if needs_hosts else None,
        f"{repository._web_url}/api/v3"
        if isinstance(repository, GitHubRepository) and repository._is_enterprise
        else None,
    )


def secret_data(access: Access, credentials: Credentials) -> dict[str, str]:
    if access.auth._method == "github_app":
        return {**credentials.under(_GITHUB_APP_KEYS), **present(githubAppBaseURL=access.enterprise_api)}
    return {**credentials.under(_SECRET_KEYS), **present(known_hosts=access.known_hosts)}
