"""Gives a release's Pods their CloudIdentity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from kube_addons_providers.aws import PodIdentityAssociation, Sleep

from .._apply.names import joined
from .._apply.owner import Owner
from .._objects.cloud_identity import CloudIdentity, Identity, PodIdentity
from .._options.errors import ConfigError
from .._terraform.blocks import reference
from .._terraform.expressions import literal
from .._terraform.templates import template
from .modules import declare_module, eks_of

_MODULE = ("terraform-aws-modules/eks-pod-identity/aws", "2.8.1")
# EKS gives a Pod its credentials only as the Pod is made, so this label has the running ones replaced.
_LABEL = {"kube-addons/pod-identity": "true"}
# IAM allows 64 characters, and the provider adds 26 to a prefix that the module ends with a hyphen.
_LONGEST_ROLE_NAME = 37


@dataclass(frozen=True, kw_only=True)
class ServiceAccountValues:
    """The dotted values by which a chart sets up the ServiceAccount of the Pods that sign in to a cloud.

    Example::

        ServiceAccountValues(name="server.serviceAccount.name", annotations="server.serviceAccount.annotations")

    Args:
        name: The value that names the ServiceAccount, or None if the chart always uses ``default_name``.
        annotations: The value with its annotations.
        pod_labels: The value with the labels of its Pods.
        default_name: The name that it gets with Pod Identity. By default that is the release's name.
    """

    name: str | None = "serviceAccount.name"
    annotations: str = "serviceAccount.annotations"
    pod_labels: str = "podLabels"
    default_name: str | None = None


def identity_values(identity: CloudIdentity, place: ServiceAccountValues, account: str) -> dict[str, object]:
    """The dotted values that have the chart use the identity."""
    if isinstance(identity, PodIdentity):
        return {place.pod_labels: _LABEL} | ({place.name: account} if place.name else {})
    identity = cast(Identity, identity)
    return {place.annotations: identity.annotations(), place.pod_labels: identity.pod_labels()}


def associate(owner: Owner, identity: PodIdentity, namespace: str, account: str, policy: Mapping[str, Any]) -> None:
    """Declares the role, unless it is the user's, and its association. ``policy`` has inputs of the role's module."""
    eks = eks_of(owner, "CloudIdentity.pod_identity")
    owner.claim(f"The Pod Identity of {namespace}/{account}")
    if (role_arn := identity.role_arn) is None:
        if not (policy or identity.policy_arns):
            raise ConfigError("this add-on has no IAM policy of its own; pass policy_arns= or a role to pod_identity.")
        inputs = {
            "name": account[:_LONGEST_ROLE_NAME],
            "description": f"For {namespace}/{account} on the EKS cluster {eks.name}",
            "region": eks.region,
            "additional_policy_arns": {str(index): arn for index, arn in enumerate(identity.policy_arns)},
            "permissions_boundary_arn": identity.permissions_boundary,
            "tags": identity.tags,
        }
        module = declare_module(owner, joined("Role", namespace, account), *_MODULE, {**inputs, **policy}, ())
        role_arn = module.get_string("iam_role_arn")
    association = PodIdentityAssociation(
        region=template(eks.region),
        cluster_name=template(eks.name),
        namespace=template(namespace),
        service_account=template(account),
        role_arn=template(role_arn),
    )
    declared = owner.declare("pod_identity", association, provider=eks.provider, depends_on=owner.start)
    # EKS takes some seconds to honour a new association, and a Pod that starts sooner never gets credentials.
    pause = Sleep(create_duration=template("20s"), triggers=literal({"id": reference(declared).attr("association_id")}))
    owner.cloud_resources += [declared, owner.declare("pod_identity_delay", pause)] * owner.enabled
