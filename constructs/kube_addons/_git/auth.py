"""How a controller in the cluster signs in to Git."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Annotated, Literal, cast

from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import AnyText
from .._options.mappings import present
from .._options.tokens import is_token
from .._options.write_only import SecretValue, WriteOnly, check_secret


def _check_private_key(option: str, key: object) -> None:
    check_secret(option, key)
    if isinstance(key, str) and not is_token(key) and ("PRIVATE KEY-----" not in key or "ENCRYPTED" in key):
        raise ConfigError(f"{option} is not a private key with no passphrase; pass the key's text.")


_PrivateKey = Annotated[str | WriteOnly, _check_private_key]
_PUBLIC_KEY = r"(?:ssh|ecdsa)-\S+ [A-Za-z0-9+/=]+(?: .*)?\s*"
_Number = Annotated[str, r"\d+", "the number that GitHub shows, as a string"]


class GitAuth:
    """How Flux, Argo CD or Config Sync signs in to Git.

    Example::

        GitAuth.token(WriteOnly.variable(stack, "git_token"))

    Pass each secret as a sensitive variable to keep it out of ``cdk.tf.json``, or as a ``WriteOnly`` to keep it out of
    the state too.
    """

    @staticmethod
    def generated_key(
        *, rotation: str = "", algorithm: Literal["ECDSA", "RSA"] | None = None, generation: int | None = None
    ) -> "GitAuth":
        """An SSH key that Terraform makes and keeps in its state. A change of ``rotation`` replaces it.

        By default it is ECDSA for Flux and Argo CD, and otherwise RSA. With ``generation``, which starts at 1, the
        next key is made and shown too, and the next higher number puts it to use.
        """
        return GeneratedKey(rotation, algorithm, generation)

    @staticmethod
    def ssh_key(private_key: SecretValue, *, public_key: str | None = None) -> "GitAuth":
        """An SSH private key with no passphrase, as PEM or OpenSSH text. A WriteOnly needs its ``public_key``."""
        return SshKeyAuth(private_key, public_key)

    @staticmethod
    def token(token: SecretValue, *, username: str = "git") -> "GitAuth":
        """An access token or password, over HTTPS."""
        return TokenAuth(token, username)

    @staticmethod
    def github_app(
        *, installation_id: str, private_key: SecretValue, app_id: str | None = None, client_id: str | None = None
    ) -> "GitAuth":
        """A GitHub App, over HTTPS, by its ``installation_id`` and ``private_key``. Flux and Argo CD need its
        ``app_id``, and Config Sync takes that or its ``client_id``.
        """
        return GitHubAppAuth(installation_id, private_key, app_id, client_id)

    @staticmethod
    def cookie_file(cookies: SecretValue) -> "GitAuth":
        """The content of a Git cookie file. Config Sync and Config Management only."""
        return CookieAuth(cookies)

    @staticmethod
    def existing_secret(
        name: str, *, method: Literal["ssh_key", "token", "github_app", "cookie_file"] = "ssh_key"
    ) -> "GitAuth":
        """A Secret of that ``name`` in the add-on's namespace, with the keys for that ``method``. Terraform never reads
        or changes it, and adds no deploy key.
        """
        # The add-on refuses a wrong method, with its own path in the message.
        return ExistingSecret(method=cast(Method, method), secret_name=name)

    @staticmethod
    def none() -> "GitAuth":
        """A public repository."""
        return NoSecret()

    @staticmethod
    def gce_node() -> "GitAuth":
        """The node's Google service account. Config Sync and Config Management only."""
        return NoSecret(Method.GCE_NODE)

    @staticmethod
    def gcp_service_account(email: str) -> "GitAuth":
        """A Google service account through Workload Identity. Config Sync and Config Management only."""
        return GoogleAccountAuth(email)

    @staticmethod
    def kubernetes_service_account() -> "GitAuth":
        """The reconciler's own identity. Config Sync from OCI only."""
        return NoSecret(Method.KUBERNETES_SERVICE_ACCOUNT)


@dataclass(frozen=True, repr=False, kw_only=True)
class Credentials:
    """What a controller signs in with. Each controller's Secret has its own keys for these."""

    ssh_key: SecretValue | None = None
    public_key: str | None = None
    next_public_key: str | None = None
    username: str | None = None
    token: SecretValue | None = None
    cookies: SecretValue | None = None
    app_key: SecretValue | None = None
    app_id: str | None = None
    client_id: str | None = None
    installation_id: str | None = None
    google_account: str | None = None

    def secrets(self) -> dict[str, SecretValue]:
        """By the option that gave each."""
        given = present(private_key=self.ssh_key or self.app_key, token=self.token, cookies=self.cookies)
        return {f"auth's {name}": secret for name, secret in given.items()}


class Method(StrEnum):
    """How a controller signs in, whoever made the credential."""

    SSH_KEY = "ssh_key"
    TOKEN = "token"
    GITHUB_APP = "github_app"
    COOKIE_FILE = "cookie_file"
    NONE = "none"
    GCE_NODE = "gce_node"
    GCP_SERVICE_ACCOUNT = "gcp_service_account"
    KUBERNETES_SERVICE_ACCOUNT = "kubernetes_service_account"


class Auth(GitAuth):
    """What the add-ons ask of every kind of GitAuth."""

    method: Method
    secret_name: str | None = None
    """The name of the user's own Secret, if that holds the credential."""

    def credentials(self) -> Credentials:
        """What the user gave."""
        return Credentials()

    def __repr__(self) -> str:
        return f"GitAuth.{self.method}(...)"


@dataclass(frozen=True)
class GeneratedKey(Auth):
    method = Method.SSH_KEY
    rotation: AnyText
    algorithm: Literal["ECDSA", "RSA"] | None
    generation: Annotated[int, partial(checks.integer, minimum=1)] | None

    def _check_together(self) -> None:
        checks.known("algorithm", self.algorithm, "it selects the key's other settings at synth")
        checks.known("generation", self.generation, "it names the keys' resources")

    def __repr__(self) -> str:
        return "GitAuth.generated_key(...)"


@dataclass(frozen=True, repr=False)
class SshKeyAuth(Auth):
    method = Method.SSH_KEY
    private_key: _PrivateKey
    public_key: Annotated[str, _PUBLIC_KEY, "the line of the .pub file, such as 'ssh-ed25519 AAAA...'"] | None

    def credentials(self) -> Credentials:
        return Credentials(ssh_key=self.private_key, public_key=self.public_key)


@dataclass(frozen=True, repr=False)
class TokenAuth(Auth):
    method = Method.TOKEN
    password: Annotated[str | WriteOnly, checks.later]
    username: AnyText

    def _check_together(self) -> None:
        check_secret("token", self.password)

    def credentials(self) -> Credentials:
        return Credentials(token=self.password, username=self.username)


@dataclass(frozen=True, repr=False)
class GitHubAppAuth(Auth):
    method = Method.GITHUB_APP
    installation_id: _Number
    private_key: _PrivateKey
    app_id: _Number | None
    client_id: str | None

    def _check_together(self) -> None:
        if (self.app_id is None) == (self.client_id is None):
            raise ConfigError("a GitHub App needs exactly one of app_id and client_id.")

    def credentials(self) -> Credentials:
        return Credentials(
            app_key=self.private_key, installation_id=self.installation_id, app_id=self.app_id, client_id=self.client_id
        )


@dataclass(frozen=True, repr=False)
class CookieAuth(Auth):
    method = Method.COOKIE_FILE
    cookies: SecretValue

    def credentials(self) -> Credentials:
        return Credentials(cookies=self.cookies)


@dataclass(frozen=True)
class ExistingSecret(Auth):
    method: Annotated[Method, checks.later]
    secret_name: Annotated[str | None, checks.dns_name]

    def __repr__(self) -> str:
        return "GitAuth.existing_secret(...)"


@dataclass(frozen=True, repr=False)
class GoogleAccountAuth(Auth):
    method = Method.GCP_SERVICE_ACCOUNT
    # Config Sync refuses any other, such as that of the default account of Compute Engine.
    email: Annotated[
        str,
        r"[^@\s]{6,30}@[^@\s]+\.iam\.gserviceaccount\.com",
        "'<name>@<project>.iam.gserviceaccount.com', with a name of 6 to 30 characters",
    ]

    def credentials(self) -> Credentials:
        return Credentials(google_account=self.email)


@dataclass(frozen=True, repr=False)
class NoSecret(Auth):
    """A public repository, or an identity that the controller has already."""

    method: Method = Method.NONE


def default_auth(url: str) -> GitAuth:
    """A generated key over SSH, and none over HTTPS."""
    return GitAuth.none() if url.startswith("http") else GitAuth.generated_key()


def checked_auth(auth: GitAuth, methods: Collection[Method]) -> Auth:
    auth = cast(Auth, auth)
    if auth.method not in methods:
        raise ConfigError(f"auth by {auth.method} is not supported here; use one of {', '.join(methods)}.")
    return auth


def check_auth_fits_url(auth: Auth, url: str) -> None:
    if url.startswith(("http://", "https://")):
        if auth.method == Method.SSH_KEY:
            raise ConfigError(f"an SSH key does not work with {url}; use the SSH address, or GitAuth.token.")
    elif (url.startswith("ssh://") or not is_token(url)) and auth.method != Method.SSH_KEY:
        raise ConfigError(f"{url} needs an SSH key, but auth is by {auth.method}; use the HTTPS address.")
