"""Whether an object is deleted when it leaves the app, and by which resource."""

import re
from dataclasses import replace

from kube_addons_providers.kubectl import Manifest

from .._objects.identity import SHAREABLE_STAGES, stage_of
from .._objects.objects import Object, field_at
from .._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy, own_policy
from .._options.errors import ConfigError

DELETER = "deletion"
"""This suffix names the helper that deletes an object whose kind has several API versions."""
CLAIM_RETENTION = "persistentVolumeClaimRetentionPolicy"
_WHEN_CLAIMS_GO = {"whenDeleted": "leaves the app", "whenScaled": "is scaled down"}
# These kinds have had only one apiVersion since Kubernetes 1.25.
ONE_VERSION = (
    "core/|apps/|batch/|policy/|(?:apiextensions|apiregistration|rbac.authorization).k8s.io/"
    "|networking.k8s.io/(?:NetworkPolicy|Ingress|IngressClass)/|scheduling.k8s.io/PriorityClass/"
    "|storage.k8s.io/(?:StorageClass|CSIDriver)/"
    "|admissionregistration.k8s.io/[A-Za-z]+WebhookConfiguration/"
)
# Kubernetes, kubeadm or the cloud makes these objects. An app may change one, but by default never deletes it.
_OF_THE_CLUSTER = (
    "core/Namespace/(?:default|kube-(?:system|public|node-lease))|core/Service/kubernetes|core/Node/.*"
    "|core/ServiceAccount/(?:[^/]+/)?default|core/ConfigMap/(?:(?:[^/]+/)?kube-root-ca.crt|kube-public/cluster-info)"
    "|[^/]+/[A-Za-z]+/kube-system/(?:amazon-vpc-cni|aws-auth|aws-node|coredns|coredns-custom|kube-dns"
    "|kube-dns-autoscaler|kube-proxy|kube-proxy-config|kubeadm-config|kubelet-config)"
    "|rbac.authorization.k8s.io/ClusterRole(?:Binding)?/(?:admin|cluster-admin|edit|view|eks:.*|system:(?:basic-user"
    "|controller:.*|coredns|discovery|kube-.*|node|node-proxier|public-info-viewer))"
)


def is_retained(key: str, kube_object: Object, policy: RemovalPolicy) -> bool:
    if policy is RemovalPolicy.ORPHAN:
        return True
    if (own := own_policy(kube_object)) is not None:
        return own is RemovalPolicy.RETAIN
    if re.fullmatch(_OF_THE_CLUSTER, key):
        return True
    if policy is RemovalPolicy.DESTROY:
        return False
    return stage_of(key) not in ("config", "workloads") or key.startswith("core/PersistentVolume")


def is_exclusive(key: str, kube_object: Object) -> bool:
    """Tells whether only one stack may declare the object. Stacks may share a namespace, a CRD or a retained object."""
    if (own := own_policy(kube_object)) is not None:
        return own is RemovalPolicy.DESTROY
    return stage_of(key) not in SHAREABLE_STAGES and not re.fullmatch(_OF_THE_CLUSTER, key)


def refuse_loss_of_claims(kube_object: Object, policy: RemovalPolicy) -> None:
    """Refuses a StatefulSet that has Kubernetes delete its volume claims, since no plan would show that loss."""
    if policy is RemovalPolicy.DESTROY or not (fields := fields_that_delete_claims(kube_object)):
        return
    if own_policy(kube_object) is None:
        raise ConfigError(
            f"spec.{CLAIM_RETENTION}.{fields[0]} is Delete, so its volume claims would go when it "
            f"{_WHEN_CLAIMS_GO[fields[0]]}. Set that to Retain, or agree with the annotation {REMOVAL_ANNOTATION}: "
            "destroy."
        )


def fields_that_delete_claims(kube_object: Object) -> list[str]:
    return [name for name in _WHEN_CLAIMS_GO if field_at(kube_object, "spec", CLAIM_RETENTION, name) == "Delete"]


def may_change_version(key: str) -> bool:
    """Tells whether the object's kind has several API versions.

    The provider deletes an object whose apiVersion changes, and makes it again. So the resource that applies such a
    kind never deletes. A helper deletes the object instead, and ignores later changes of the apiVersion.
    """
    return not re.match(ONE_VERSION, key)


def deleting(manifest: Manifest, stage: str, policy: RemovalPolicy, *, unless: bool) -> Manifest:
    """Returns the manifest with the settings by which a destroy deletes its object, or keeps it if ``unless`` holds.

    With ``apply_only`` the provider forgets an object and does not delete it. With ``wait`` it waits until it is gone.
    """
    if stage == "workloads":
        # Waiting for the Pods to go means that no controller sees what is deleted after it.
        return replace(manifest, apply_only=unless, wait=True)
    if stage == "config" or policy is not RemovalPolicy.DESTROY:
        return replace(manifest, apply_only=unless)
    return replace(manifest, apply_only=unless, wait=True, delete_cascade="Background")
