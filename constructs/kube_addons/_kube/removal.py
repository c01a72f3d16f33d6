"""What an add-on may delete."""

from enum import Enum


class RemovalPolicy(Enum):
    """Terraform deletes by the policy in its state, so a change takes one deploy to hold."""

    RETAIN = "retain"
    """Namespaces, CRDs, custom resources and volumes stay in the cluster."""

    DESTROY = "destroy"
    """Everything that the add-on made goes, and with a CRD or namespace, all that is in it."""


REMOVAL_ANNOTATION = "kube-addons/removal"
"""Gives one object a policy of its own."""
REMOVAL_VALUES = [policy.value for policy in RemovalPolicy]
