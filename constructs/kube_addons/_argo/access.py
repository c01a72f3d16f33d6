"""How Argo CD reaches a Git repository."""

from dataclasses import dataclass

from .._git.auth import Auth, GitAuth, Method, check_auth_fits_url, checked_auth, default_auth
from .._git.hosts.host import Host
from .._git.url import DEFAULT_KNOWN_HOSTS, known_hosts_text


@dataclass(frozen=True)
class Access:
    host: Host
    auth: Auth
    url: str

    @property
    def further_host_keys(self) -> str | None:
        """Returns the SSH host keys to add to those of github.com and gitlab.com, which Argo CD's chart has."""
        if self.auth.method != Method.SSH_KEY:
            return None
        text = known_hosts_text(self.host.known_hosts, self.url)
        return None if self.host.known_hosts == DEFAULT_KNOWN_HOSTS else text


def access_to(host: Host, auth: GitAuth | None) -> Access:
    checked = checked_auth(default_auth(host.url(over_ssh=True)) if auth is None else auth, host.methods)
    url = host.url(over_ssh=checked.method == Method.SSH_KEY)
    check_auth_fits_url(checked, url)
    return Access(host, checked, url)
