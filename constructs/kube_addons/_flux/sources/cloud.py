"""What a registry and a bucket share: they are signed in to with a key, or as an identity of their cloud."""

from dataclasses import dataclass
from typing import Literal, cast

from ..._git.auth import Auth, ExistingSecret, GitAuth, Method, NoSecret
from ..._objects.cloud_identity import CloudIdentity, Identity, PodIdentity
from ..._objects.objects import Object
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.kinds import DnsName
from ..._options.mappings import present
from ..._options.write_only import SecretValue
from .network import add_certificate, add_proxy
from .source import Pull, refuse_options
from .sync import FluxSync

Provider = Literal["generic", "aws", "azure", "gcp"]


@dataclass(frozen=True, kw_only=True)
class CloudOptions:
    identity: CloudIdentity | None = None
    provider: Provider | None = None
    existing_secret: DnsName | None = None
    insecure: bool = False


class CloudSource:
    host = None
    auth: Auth

    def __init__(
        self, options: CloudOptions, auth: GitAuth | None, sync: FluxSync, keys: dict[str, SecretValue]
    ) -> None:
        """``keys`` has each credential that the options hold."""
        place = type(options).__name__
        if auth is not None:
            raise ConfigError(f"auth is for Git; pass the credentials to the {place}.")
        refuse_options(f"the {place}", branch=sync.branch, recurse_submodules=sync.recurse_submodules)
        self._options, self._sync, self._keys = options, sync, keys
        if isinstance(options.identity, PodIdentity):
            raise ConfigError("Flux makes no Pod Identity association; make it yourself, and pass provider='aws'.")
        self.identity = cast(Identity | None, options.identity)
        self.provider = options.provider or (self.identity.cloud if self.identity else None)
        checks.known("provider", self.provider, "it says which credentials fit")
        if self.identity and self.provider != self.identity.cloud:
            raise ConfigError(f"provider is {self.provider}, but identity is of {self.identity.cloud}; drop provider.")
        ways = [*list(keys)[:1], *present(identity=self.identity, existing_secret=options.existing_secret)]
        if len(ways) > 1:
            raise ConfigError(f"{' and '.join(ways)} are two ways to sign in; keep one.")
        if options.insecure:
            refuse_options("plain HTTP, which insecure asks for", ca_certificate=sync.ca_certificate)
        self.auth = ExistingSecret(Method.TOKEN, options.existing_secret) if options.existing_secret else NoSecret()

    def _pull(self, name: str, namespace: str, spec: Object, sign_in: Object) -> Pull:
        secret = self.auth.secret_name or (sign_in["metadata"]["name"] if sign_in["data"] else None)
        shared = present(
            interval=self._sync.source_interval,
            provider=self.provider or "generic",
            secretRef=secret and {"name": secret},
            insecure=self._options.insecure or None,
        )
        pull = Pull(name, namespace, spec | shared, sign_in, credentials=dict(self._keys))
        add_certificate(pull, self._sync.ca_certificate)
        add_proxy(pull, self._sync.proxy)
        return pull
