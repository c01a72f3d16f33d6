"""How a controller in the cluster signs in to Git."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import is_token

SECRET_VALUES = ("private_key", "token", "cookies")


@dataclass(frozen=True, repr=False)
class GitAuth:
    """Pass each secret as a token, such as a sensitive variable, to keep it out of ``cdk.tf.json``."""

    _method: str
    _values: Mapping[str, str] = field(default_factory=dict, hash=False)

    @staticmethod
    def generated_key(*, rotation: str = "") -> "GitAuth":
        """An SSH key that Terraform makes and keeps in its state. A change of ``rotation`` replaces it."""
        return GitAuth("generated_key", {"rotation": rotation})

    @staticmethod
    def ssh_key(private_key: str) -> "GitAuth":
        """An SSH private key with no passphrase, as PEM or OpenSSH text."""
        return GitAuth("ssh_key", {"private_key": private_key})

    @staticmethod
    def token(token: str, *, username: str = "git") -> "GitAuth":
        """An access token or password, over HTTPS."""
        return GitAuth("token", {"token": token, "username": username})

    @staticmethod
    def github_app(
        *, installation_id: str, private_key: str, app_id: str | None = None, client_id: str | None = None
    ) -> "GitAuth":
        """A GitHub App, over HTTPS. Flux needs ``app_id``; Config Sync takes either id."""
        ids = present(app_id=app_id, client_id=client_id)
        return GitAuth("github_app", {"installation_id": installation_id, "private_key": private_key, **ids})

    @staticmethod
    def cookie_file(cookies: str) -> "GitAuth":
        """The content of a Git cookie file. Config Sync and Config Management only."""
        return GitAuth("cookie_file", {"cookies": cookies})

    @staticmethod
    def existing_secret(
        name: str, *, method: Literal["ssh_key", "token", "github_app", "cookie_file"] = "ssh_key"
    ) -> "GitAuth":
        """A Secret that is in the add-on's namespace already. Terraform never reads or changes it."""
        return GitAuth("existing_secret", {"name": name, "method": method})

    @staticmethod
    def none() -> "GitAuth":
        """A public repository."""
        return GitAuth("none")

    @staticmethod
    def gce_node() -> "GitAuth":
        """The node's Google service account. Config Sync and Config Management only."""
        return GitAuth("gce_node")

    @staticmethod
    def gcp_service_account(email: str) -> "GitAuth":
        """A Google service account through Workload Identity. Config Sync and Config Management only."""
        return GitAuth("gcp_service_account", {"email": email})

    @staticmethod
    def kubernetes_service_account() -> "GitAuth":
        """The reconciler's own identity. Config Sync from OCI only."""
        return GitAuth("kubernetes_service_account")

    def __repr__(self) -> str:
        return f"GitAuth.{self._method}(...)"

    @property
    def _existing_secret(self) -> str | None:
        return self._values.get("name")

    @property
    def _protocol(self) -> str:
        """What the controller does with the credential, whoever made it."""
        if self._method == "existing_secret":
            return self._values["method"]
        return "ssh_key" if self._method == "generated_key" else self._method


def default_auth(url: str) -> GitAuth:
    """A generated key over SSH, and none over HTTPS."""
    return GitAuth.none() if url.startswith("http") else GitAuth.generated_key()


def check_auth(auth: GitAuth, protocols: Collection[str]) -> None:
    checks.instance("auth", auth, GitAuth)
    values = auth._values
    if auth._protocol not in protocols:
        raise ConfigError(f"auth by {auth._protocol} is not supported here; use one of {', '.join(protocols)}.")
    for name, value in values.items():
        if name in SECRET_VALUES:
            checks.secret(f"auth's {name}", value)
        else:
            checks.instance(f"auth's {name}", value, str)
    key = values.get("private_key")
    if key and not is_token(key) and ("PRIVATE KEY-----" not in key or "ENCRYPTED" in key):
        raise ConfigError("auth's private_key is not a private key with no passphrase; pass the key's text.")
    if auth._method == "github_app" and ("app_id" in values) == ("client_id" in values):
        raise ConfigError("a GitHub App needs exactly one of app_id and client_id.")
    for name in {"app_id", "installation_id"} & values.keys():
        checks.matches(f"auth's {name}", values[name], r"\d+", "the number that GitHub shows, as a string")
    if "name" in values:
        checks.dns_name("the existing Secret's name", values["name"])
    if "email" in values:
        checks.matches("auth's email", values["email"], r"[^@\s]+@[^@\s]+", "the service account's email address")


def check_auth_fits_url(auth: GitAuth, url: str) -> None:
    if url.startswith(("http://", "https://")):
        if auth._protocol == "ssh_key":
            raise ConfigError(f"an SSH key does not work with {url}; use the SSH address, or GitAuth.token.")
    elif (url.startswith("ssh://") or not is_token(url)) and auth._protocol != "ssh_key":
        raise ConfigError(f"{url} needs an SSH key, but auth is by {auth._protocol}; use the HTTPS address.")
