"""The External Secrets Operator and its cluster-wide stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Unpack, cast

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, CloudIdentity, HelmChart, checked

Url = Annotated[str, r"https?://\S+", "a URL such as 'https://vault.example.com'"]


class SecretStore:
    """A ClusterSecretStore, which every namespace may use. In a cloud it signs in by the add-on's ``identity``."""

    @staticmethod
    def aws(name: str, *, region: str) -> "SecretStore":
        """Secrets Manager."""
        return _Aws(name, region)

    @staticmethod
    def google(name: str, *, project: str) -> "SecretStore":
        """Secret Manager."""
        return _Google(name, project)

    @staticmethod
    def azure(name: str, *, vault_url: str) -> "SecretStore":
        """Key Vault."""
        return _Azure(name, vault_url)

    @staticmethod
    def vault(
        name: str, *, server: str, role: str, path: str = "secret", auth_mount: str = "kubernetes"
    ) -> "SecretStore":
        """The KV version 2 engine at ``path``, with Vault's Kubernetes auth method."""
        return _Vault(name, server, role, path, auth_mount)


@dataclass(frozen=True)
class _Store(SecretStore):
    name: Annotated[str, r"[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?", "lower-case letters, digits, inner hyphens and dots"]

    def provider(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class _Aws(_Store):
    region: Annotated[str, r"[a-z]+(?:-[a-z]+)+-\d+", "a region such as 'eu-west-1'"]

    def provider(self) -> dict[str, Any]:
        return {"aws": {"service": "SecretsManager", "region": self.region}}


@dataclass(frozen=True)
class _Google(_Store):
    project: str

    def provider(self) -> dict[str, Any]:
        return {"gcpsm": {"projectID": self.project}}


@dataclass(frozen=True)
class _Azure(_Store):
    vault_url: Url

    def provider(self) -> dict[str, Any]:
        return {"azurekv": {"vaultUrl": self.vault_url, "authType": "WorkloadIdentity"}}


@dataclass(frozen=True)
class _Vault(_Store):
    server: Url
    role: str
    path: str
    auth_mount: str

    def provider(self) -> dict[str, Any]:
        auth = {"kubernetes": {"mountPath": self.auth_mount, "role": self.role}}
        return {"vault": {"server": self.server, "path": self.path, "version": "v2", "auth": auth}}


class ExternalSecrets(ChartAddon):
    """See docs/catalogue.md."""

    CHART = HelmChart.repository("https://charts.external-secrets.io", "external-secrets")
    VERSION = "2.9.0"
    NAMESPACE = "external-secrets"
    CRD_SWITCH = "installCRDs"
    IMAGES = {"global.repository": "external-secrets/external-secrets"}
    PULL_SECRETS = "global.imagePullSecrets"
    RESOURCES = "resources"
    PODS = ("global.",)

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        stores: Sequence[SecretStore] = (),
        identity: CloudIdentity | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.claim("The External Secrets Operator")
        self.install({}, identity=identity)
        head = {"apiVersion": "external-secrets.io/v1", "kind": "ClusterSecretStore"}
        self.add_objects(
            [
                {**head, "metadata": {"name": store.name}, "spec": {"provider": store.provider()}}
                for store in cast(Sequence[_Store], stores)
            ]
        )
