"""How a Pod signs in to its cloud without a key."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from .._options.errors import ConfigError
from .._options.mappings import present

_Uuid = Annotated[str, r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "a UUID"]


_RoleArn = Annotated[str, r"arn:aws[-a-z]*:iam::\d{12}:role/\S+", "an ARN such as 'arn:aws:iam::<account>:role/dns'"]
_PolicyArn = Annotated[str, r"arn:aws[-a-z]*:iam::(?:\d{12}|aws):policy/\S+", "the ARN of an IAM policy"]


class CloudIdentity:
    """How an add-on's Pods sign in to their cloud without a key.

    Example::

        AwsEbsCsiDriver(stack, "storage", cluster=cluster, identity=CloudIdentity.pod_identity())

    Only ``pod_identity`` makes anything in the cloud. For the others you make the role or account, and have it trust
    the add-on's ServiceAccount.
    """

    @staticmethod
    def pod_identity(
        role_arn: str | None = None,
        *,
        policy_arns: Sequence[str] = (),
        permissions_boundary: str | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> "PodIdentity":
        """EKS Pod Identity. The add-on gets a role with the policy that it needs, and an association with that role.

        The cluster must come from ``Cluster.from_eks``, and run the ``eks-pod-identity-agent``.

        Args:
            role_arn: A role of your own. The add-on then makes only the association.
            policy_arns: Further policies for the role.
            permissions_boundary: The ARN of the role's boundary.
            tags: Tags for the role and its policies.
        """
        return PodIdentity(role_arn, policy_arns, permissions_boundary, tags)

    @staticmethod
    def eks(role_arn: str) -> "CloudIdentity":
        """An IAM role for service accounts (IRSA), by the ARN of a role of your own."""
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
    """What an add-on asks of each CloudIdentity that works by annotations."""

    cloud: ClassVar[str]

    def annotations(self) -> dict[str, str]:
        """Of the ServiceAccount."""
        raise NotImplementedError

    def pod_labels(self) -> dict[str, str] | None:
        return None


@dataclass(frozen=True)
class PodIdentity(CloudIdentity):
    """What ``CloudIdentity.pod_identity`` gives. An add-on that calls an IAM module of its own reads these fields.

    Example::

        CloudIdentity.pod_identity(tags={"team": "platform"}).tags

    Attributes:
        role_arn: The user's own role, or None if the add-on is to make one.
        policy_arns: Further policies for that role.
        permissions_boundary: Its boundary.
        tags: Its tags.
    """

    role_arn: _RoleArn | None
    policy_arns: Sequence[_PolicyArn]
    permissions_boundary: _PolicyArn | None
    tags: Mapping[str, str] | None

    def _check_together(self) -> None:
        if self.role_arn and (self.policy_arns or self.permissions_boundary or self.tags):
            raise ConfigError("policy_arns, permissions_boundary and tags are for a role that the add-on makes.")


@dataclass(frozen=True)
class _Eks(Identity):
    cloud = "aws"
    role_arn: _RoleArn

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
