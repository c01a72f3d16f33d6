"""How a Pod signs in to its cloud without a key."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from .._options.mappings import present

_Uuid = Annotated[str, r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "a UUID"]


class CloudIdentity:
    """The cloud's side, which trusts the add-on's ServiceAccount, is yours to make."""

    @staticmethod
    def eks(role_arn: str) -> "CloudIdentity":
        """An IAM role for service accounts. EKS Pod Identity needs no setting here."""
        return _Eks(role_arn)

    @staticmethod
    def gke(service_account: str) -> "CloudIdentity":
        """The e-mail address of a Google service account, for Workload Identity."""
        return _Gke(service_account)

    @staticmethod
    def azure(client_id: str, *, tenant_id: str | None = None) -> "CloudIdentity":
        """A managed identity or an application, for Microsoft Entra Workload ID."""
        return _Azure(client_id, tenant_id)


class Identity(CloudIdentity):
    """What an add-on asks of every kind of CloudIdentity."""

    cloud: ClassVar[str]

    def annotations(self) -> dict[str, str]:
        """Of the ServiceAccount."""
        raise NotImplementedError

    def pod_labels(self) -> dict[str, str] | None:
        return None


@dataclass(frozen=True)
class _Eks(Identity):
    cloud = "aws"
    role_arn: Annotated[str, r"arn:aws[-a-z]*:iam::\d{12}:role/\S+", "an ARN such as 'arn:aws:iam::<account>:role/dns'"]

    def annotations(self) -> dict[str, str]:
        return {"eks.amazonaws.com/role-arn": self.role_arn}


@dataclass(frozen=True)
class _Gke(Identity):
    cloud = "gcp"
    service_account: Annotated[str, r"[^@\s]+@\S+\.gserviceaccount\.com", "a service account's e-mail address"]

    def annotations(self) -> dict[str, str]:
        return {"iam.gke.io/gcp-service-account": self.service_account}


@dataclass(frozen=True)
class _Azure(Identity):
    cloud = "azure"
    client_id: _Uuid
    tenant_id: _Uuid | None

    def annotations(self) -> dict[str, str]:
        ids = present(client=self.client_id, tenant=self.tenant_id)
        return {f"azure.workload.identity/{name}-id": value for name, value in ids.items()}

    def pod_labels(self) -> dict[str, str]:
        return {"azure.workload.identity/use": "true"}
