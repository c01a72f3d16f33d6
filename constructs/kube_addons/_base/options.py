"""The options that every add-on takes."""

from typing import Required, TypedDict

from kube_addons_providers.framework import Construct

from .._cluster.cluster import Cluster
from .._objects.removal import RemovalPolicy
from .._options.kinds import Labels
from .._terraform.dependencies import DependsOn
from .._upgrade.moved_from import MovedFrom


class AddonOptions(TypedDict, total=False):
    """The options that every add-on takes, besides its own.

    Example::

        Manifests(stack, "shop", cluster=cluster, objects=[], removal=RemovalPolicy.DESTROY)

    Attributes:
        cluster: The cluster to install on.
        namespace_labels: Labels for the add-on's namespace.
        depends_on: Add-ons, resources or other constructs to wait for, beyond those that the library knows of.
        removal: What may be deleted when the add-on, or one of its objects, leaves the app.
        enabled: Pass False to remove the add-on. After that deploy you can drop it from the app.
        moved_from: The id that the add-on had in version 0.2.0 or earlier, or the name of a ``helm_release`` of this
            stack that it takes over.
        managed_by: A ``Flux`` or ``ArgoCd`` that is to run the add-on from Git. An add-on that brings the Pod network
            or a GitOps engine stays with Terraform, and so refuses this.
        managed_as: The path that an add-on without a release had when it was handed over, if it has another now. Its
            Application and its files then keep their names.
    """

    cluster: Required[Cluster]
    namespace_labels: Labels | None
    depends_on: DependsOn
    removal: RemovalPolicy
    enabled: bool
    moved_from: MovedFrom
    managed_by: Construct | None
    managed_as: str | None
