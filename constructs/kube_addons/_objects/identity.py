"""An object's key, and its stage in an apply. Its Terraform address is made from the key, so that never changes."""

import re
from collections.abc import Mapping
from typing import Any

NAMESPACE_KEY = "core/Namespace/"
CRD_KEY = "apiextensions.k8s.io/CustomResourceDefinition/"
SECRET_KEY = "core/Secret/"
CLAIM_KEY = "core/PersistentVolumeClaim/"
JOB_KEY = "batch/Job/"
RBAC_GROUP = "rbac.authorization.k8s.io"

# The built-in kinds that have no namespace. The API server ignores one that a manifest gives them.
CLUSTER_WIDE = (
    "^((?:core/(?:Namespace|Node|PersistentVolume)|rbac.authorization.k8s.io/ClusterRole(?:Binding)?"
    "|(?:admissionregistration|apiextensions|apiregistration|flowcontrol.apiserver|node).k8s.io/[A-Za-z]+"
    "|certificates.k8s.io/(?:CertificateSigningRequest|ClusterTrustBundle)|scheduling.k8s.io/PriorityClass"
    "|networking.k8s.io/(?:IngressClass|IPAddress|ServiceCIDR)|resource.k8s.io/(?:DeviceClass|ResourceSlice)"
    "|storage.k8s.io/(?:CSIDriver|CSINode|StorageClass|VolumeAttachment|VolumeAttributesClass))/)"
)
_STRAY_NAMESPACE = f"{CLUSTER_WIDE}[^/]+/"

BUILT_IN_GROUPS = (
    "core|apps|autoscaling|batch|extensions|policy|(?:admissionregistration|certificates|coordination|discovery"
    "|events|flowcontrol.apiserver|networking|node|rbac.authorization|resource|scheduling|storage).k8s.io"
)
_STAGE_PATTERNS = {
    "namespaces": NAMESPACE_KEY,
    "crds": CRD_KEY,
    # A webhook that is registered before its server runs can block the objects that the server needs.
    "workloads": "apps/|batch/|core/Pod/|core/ReplicationController/|apiregistration.k8s.io/"
    "|admissionregistration.k8s.io/[A-Za-z]+WebhookConfiguration/",
    "config": f"(?:{BUILT_IN_GROUPS})/",
    "custom": ".",
}
STAGES = ("namespaces", "crds", "config", "workloads", "custom")
"""The order of an apply."""
SHAREABLE_STAGES = ("namespaces", "crds")
"""Those whose objects several add-ons and stacks may declare."""


def written_key(kube_object: Mapping[str, Any]) -> str:
    """``group/Kind/namespace/name``, without the version. The namespace ``default`` is implied."""
    group = kube_object["apiVersion"].rpartition("/")[0] or "core"
    metadata = kube_object["metadata"]
    namespace = metadata.get("namespace")
    parts = (group, kube_object["kind"], None if namespace == "default" else namespace, metadata["name"])
    return "/".join(part for part in parts if part)


def object_key(kube_object: Mapping[str, Any]) -> str:
    """The same, less a namespace that the API server ignores. So every spelling of one object has one key."""
    return re.sub(_STRAY_NAMESPACE, r"\1", written_key(kube_object))


def namespace_in(key: str) -> str | None:
    """None for an object that is cluster-wide, or in the namespace ``default``."""
    parts = key.split("/")
    return parts[2] if len(parts) == 4 else None


def is_cluster_wide(key: str) -> bool:
    return bool(re.match(CLUSTER_WIDE, key))


def stage_of(key: str) -> str:
    return next(stage for stage, pattern in _STAGE_PATTERNS.items() if re.match(pattern, key))


def api_of(kube_object: Mapping[str, Any]) -> str:
    """``apiVersion/Kind``, as a chart asks for it."""
    return f"{kube_object['apiVersion']}/{kube_object['kind']}"


def may_cease(api: str) -> bool:
    """Whether a cluster may stop serving that API. Kubernetes never drops a stable version of its own kinds."""
    return not re.match(rf"(?:(?:{BUILT_IN_GROUPS}|api(?:extensions|registration).k8s.io)/)?v\d+/", api)
