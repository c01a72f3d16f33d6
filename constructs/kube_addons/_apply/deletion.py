"""Whether an object is deleted when it leaves the app, and by which resource."""

import re
from collections.abc import Mapping
from dataclasses import replace

from kube_addons_providers.kubectl import Manifest

from .._objects.identity import SHAREABLE_STAGES, stage_of
from .._objects.objects import Object
from .._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy, own_policy
from .._options.errors import ConfigError
from .._terraform.expressions import Expr

DELETER = "deletion"
"""The role of the helper that deletes an object of a kind with several versions."""
# The kinds that have had one apiVersion since Kubernetes 1.25.
ONE_VERSION = (
    "core/|apps/|batch/|policy/|(?:apiextensions|apiregistration|rbac.authorization).k8s.io/"
    "|networking.k8s.io/(?:NetworkPolicy|Ingress|IngressClass)/|scheduling.k8s.io/PriorityClass/"
    "|storage.k8s.io/(?:StorageClass|CSIDriver)/"
    "|admissionregistration.k8s.io/[A-Za-z]+WebhookConfiguration/"
)
# What Kubernetes, kubeadm or a cloud's cluster comes with. An app that names one of these only changes it.
_OF_THE_CLUSTER = (
    "core/Namespace/(?:default|kube-(?:system|public|node-lease))|core/Service/kubernetes|core/Node/.*"
    "|core/ServiceAccount/(?:[^/]+/)?default|core/ConfigMap/(?:(?:[^/]+/)?kube-root-ca.crt|kube-public/cluster-info)"
    "|[^/]+/[A-Za-z]+/kube-system/(?:amazon-vpc-cni|aws-auth|aws-node|coredns|coredns-custom|kube-dns"
    "|kube-dns-autoscaler|kube-proxy|kube-proxy-config|kubeadm-config|kubelet-config)"
    "|rbac.authorization.k8s.io/ClusterRole(?:Binding)?/(?:admin|cluster-admin|edit|view|eks:.*|system:(?:basic-user"
    "|controller:.*|coredns|discovery|kube-.*|node|node-proxier|public-info-viewer))"
)


def is_retained(key: str, kube_object: Object, policy: RemovalPolicy) -> bool:
    if (own := own_policy(kube_object)) is not None:
        return own is RemovalPolicy.RETAIN
    if policy is RemovalPolicy.ORPHAN or re.fullmatch(_OF_THE_CLUSTER, key):
        return True
    if policy is RemovalPolicy.DESTROY:
        return False
    return stage_of(key) not in ("config", "workloads") or key.startswith("core/PersistentVolume")


def is_exclusive(key: str, kube_object: Object) -> bool:
    """Whether the object is one stack's alone. Several may declare a namespace or CRD, or parts of an object."""
    if (own := own_policy(kube_object)) is not None:
        return own is RemovalPolicy.DESTROY
    return stage_of(key) not in SHAREABLE_STAGES and not re.fullmatch(_OF_THE_CLUSTER, key)


def refuse_loss_of_claims(kube_object: Object, policy: RemovalPolicy) -> None:
    """Kubernetes itself would delete them with their StatefulSet, and no plan would show that."""
    spec = kube_object.get("spec")
    retention = spec.get("persistentVolumeClaimRetentionPolicy") if isinstance(spec, Mapping) else None
    if not isinstance(retention, Mapping) or policy is RemovalPolicy.DESTROY or own_policy(kube_object) is not None:
        return
    for field, when in (("whenDeleted", "leaves the app"), ("whenScaled", "is scaled down")):
        if retention.get(field) == "Delete":
            raise ConfigError(
                f"spec.persistentVolumeClaimRetentionPolicy.{field} is Delete, so its volume claims would go when it "
                f"{when}. Set that to Retain, or agree with the annotation {REMOVAL_ANNOTATION}: destroy."
            )


def may_change_version(key: str) -> bool:
    """The provider deletes and makes again an object whose apiVersion changes.

    So the resource that applies such a kind never deletes. A helper does, which keeps the version that it began with.
    """
    return not re.match(ONE_VERSION, key)


def deleting(manifest: Manifest, stage: str, policy: RemovalPolicy, *, unless: bool | Expr) -> Manifest:
    """``apply_only`` has the provider forget an object and not delete it. ``wait`` has it wait until one is gone."""
    if stage == "workloads":
        # Waiting for the Pods to go means that no controller sees what is deleted after it.
        return replace(manifest, apply_only=unless, wait=True)
    if stage == "config" or policy is not RemovalPolicy.DESTROY:
        return replace(manifest, apply_only=unless)
    return replace(manifest, apply_only=unless, wait=True, delete_cascade="Background")
