"""What an add-on may delete."""

from enum import Enum

from .._options import checks
from .objects import Object, annotations_of


class RemovalPolicy(Enum):
    """What may be deleted when an add-on, or one of its objects, leaves the app.

    Example::

        MetricsServer(stack, "metrics", cluster=cluster, removal=RemovalPolicy.DESTROY)

    Terraform deletes by the policy in its state, so deploy a new policy before you rely on it.
    """

    RETAIN = "retain"
    """Namespaces, CRDs, custom resources and volumes stay in the cluster."""

    DESTROY = "destroy"
    """Everything that the add-on made goes, and with a CRD or namespace, all that is in it."""
    ORPHAN = "orphan"
    """Nothing is deleted. With ``enabled=False`` the add-on leaves the stack, and all that it made stays in place."""


REMOVAL_ANNOTATION = "kube-addons/removal"
"""Gives one object a policy of its own."""


def own_policy(kube_object: Object) -> RemovalPolicy | None:
    if (value := annotations_of(kube_object).get(REMOVAL_ANNOTATION)) is None:
        return None
    checks.known(REMOVAL_ANNOTATION, value, "it is read at synth")
    checks.one_of(REMOVAL_ANNOTATION, value, [RemovalPolicy.RETAIN.value, RemovalPolicy.DESTROY.value])
    return RemovalPolicy(value)
