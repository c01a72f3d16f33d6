"""The External Secrets Operator and its cluster-wide stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Unpack, cast

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, ConfigError, Eks, HelmChart, checked

Url = Annotated[str, r"https?://\S+", "a URL such as 'https://vault.example.com'"]


class SecretStore:
    """A ClusterSecretStore, which every namespace may use, for ``ExternalSecrets(stores=...)``.

    Example::

        SecretStore.aws("aws", secrets=["prod/*"])

    In a cloud it signs in by the add-on's ``identity``.
    """

    @staticmethod
    def aws(
        name: str, *, region: str | None = None, secrets: Sequence[str] = (), kms_key_arns: Sequence[str] = ()
    ) -> "SecretStore":
        """AWS Secrets Manager.

        Args:
            name: The store's name.
            region: By default it is that of the EKS cluster.
            secrets: The names of the secrets that the add-on's own role may read. Each may end in ``*``.
            kms_key_arns: The keys that those are encrypted with, if they are keys of your own.
        """
        return _Aws(name, "SecretsManager", region, secrets, kms_key_arns)

    @staticmethod
    def aws_parameter_store(
        name: str, *, region: str | None = None, parameters: Sequence[str] = (), kms_key_arns: Sequence[str] = ()
    ) -> "SecretStore":
        """AWS Systems Manager's Parameter Store. It takes what ``aws`` does, with paths such as ``/prod/*``."""
        return _Aws(name, "ParameterStore", region, parameters, kms_key_arns)

    @staticmethod
    def google(name: str, *, project: str) -> "SecretStore":
        """Google Secret Manager in that project."""
        return _Google(name, project)

    @staticmethod
    def azure(name: str, *, vault_url: str) -> "SecretStore":
        """The Azure Key Vault at that address."""
        return _Azure(name, vault_url)

    @staticmethod
    def vault(
        name: str, *, server: str, role: str, path: str = "secret", auth_mount: str = "kubernetes"
    ) -> "SecretStore":
        """Vault's KV version 2 engine at ``path``. It signs in as ``role``, with the Kubernetes auth method."""
        return _Vault(name, server, role, path, auth_mount)


@dataclass(frozen=True)
class _Store(SecretStore):
    name: Annotated[str, r"[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?", "lower-case letters, digits, inner hyphens and dots"]

    def provider(self) -> dict[str, Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class _Aws(_Store):
    service: str
    region: Annotated[str, r"[a-z]+(?:-[a-z]+)+-\d+", "a region such as 'eu-west-1'"] | None
    readable: Sequence[Annotated[str, r"[-\w/+=.@!]*\*?", "a name, which may end in '*'"]]
    kms_key_arns: Sequence[Annotated[str, r"arn:\S+:key/\S+", "the ARN of a KMS key"]]

    def provider(self) -> dict[str, Any]:
        return {"aws": {"service": self.service, "region": self.region}}

    def arns(self, eks: Eks) -> list[str]:
        if self.service == "ParameterStore":
            resources = [f"parameter/{name.removeprefix('/')}" for name in self.readable]
        else:
            # Secrets Manager ends each ARN with six characters of its own.
            resources = [f"secret:{name}" if name.endswith("*") else f"secret:{name}-??????" for name in self.readable]
        service = "ssm" if self.service == "ParameterStore" else "secretsmanager"
        return [eks.arn(service, resource, region=str(self.region), account="*") for resource in resources]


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
    """Installs the External Secrets Operator, which copies secrets from a vault into the cluster, and its stores.

    Example::

        store = SecretStore.aws("aws", secrets=["prod/*"])
        ExternalSecrets(stack, "secrets", cluster=cluster, stores=[store], identity=CloudIdentity.pod_identity())

    Args:
        stores: Each is a ``SecretStore``, or a dict with the ``metadata`` and ``spec`` of a ClusterSecretStore.
        options: The ``ChartOptions``, such as ``cluster``, ``version`` and ``values``.
    """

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
        stores: Sequence[SecretStore | Mapping[str, Any]] = (),
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.claim("The External Secrets Operator")
        placed = [
            replace(store, region=self.require_eks(f"the store {store.name}, which has no region,").region)
            if isinstance(store, _Aws) and store.region is None
            else store
            for store in stores
        ]
        policy = self._policy([store for store in placed if isinstance(store, _Aws)]) if self.makes_role else None
        self.install({}, aws_policy=policy, objects=list(map(_store_object, placed)))

    def _policy(self, stores: Sequence[_Aws]) -> dict[str, object]:
        eks = self.require_eks("CloudIdentity.pod_identity")
        if not (stores and all(store.readable for store in stores)):
            self.require_policy("give each AWS store its secrets= or parameters=")
        if not any(store.readable for store in stores):
            return {}
        for path in (path for store in stores if store.service == "ParameterStore" for path in store.readable):
            if path.startswith("${"):
                raise ConfigError(f"{self.node.path}: synth cannot tell if a parameter starts with '/'; start it so.")
        secrets, parameters = (
            [arn for store in stores if store.service == service for arn in store.arns(eks)]
            for service in ("SecretsManager", "ParameterStore")
        )
        # Given no key, the module would let the role decrypt with all of them. AWS's own keys need no permission.
        keys = [arn for store in stores for arn in store.kms_key_arns] or [eks.arn("kms", "key/none", account="*")]
        return {
            "attach_external_secrets_policy": True,
            "external_secrets_secrets_manager_arns": secrets,
            "external_secrets_ssm_parameter_arns": parameters,
            "external_secrets_kms_key_arns": keys,
        }


def _store_object(store: SecretStore | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(store, _Store):
        store = {"metadata": {"name": store.name}, "spec": {"provider": store.provider()}}
    return {"apiVersion": "external-secrets.io/v1", "kind": "ClusterSecretStore", **cast(Mapping[str, Any], store)}
