"""An object's key, and its stage in an apply. Both are part of its Terraform address, so neither ever changes.

Python works them out for local objects, and Terraform for downloaded ones. One table of cases tests both.
"""

import re
from collections.abc import Mapping
from typing import Any

from .._terraform.expressions import Expr, For, Operand, choose, fn, matches, string, variable

NAMESPACE_KEY = "core/Namespace/"
CRD_KEY = "apiextensions.k8s.io/CustomResourceDefinition/"
SECRET_KEY = "core/Secret/"
JOB_KEY = "batch/Job/"

# The built-in kinds that have no namespace. The API server ignores one that a manifest gives them.
_CLUSTER_WIDE = (
    "^((?:core/(?:Namespace|Node|PersistentVolume)|rbac.authorization.k8s.io/ClusterRole(?:Binding)?"
    "|(?:admissionregistration|apiextensions|apiregistration|flowcontrol.apiserver|node).k8s.io/[A-Za-z]+"
    "|certificates.k8s.io/(?:CertificateSigningRequest|ClusterTrustBundle)|scheduling.k8s.io/PriorityClass"
    "|networking.k8s.io/(?:IngressClass|IPAddress|ServiceCIDR)|resource.k8s.io/(?:DeviceClass|ResourceSlice)"
    "|storage.k8s.io/(?:CSIDriver|CSINode|StorageClass|VolumeAttachment|VolumeAttributesClass))/)"
)
_STRAY_NAMESPACE = f"{_CLUSTER_WIDE}[^/]+/"

_BUILT_IN_GROUPS = (
    "core|apps|autoscaling|batch|extensions|policy|(?:admissionregistration|certificates|coordination|discovery"
    "|events|flowcontrol.apiserver|networking|node|rbac.authorization|resource|scheduling|storage).k8s.io"
)
_STAGE_PATTERNS = {
    "namespaces": NAMESPACE_KEY,
    "crds": CRD_KEY,
    # A webhook that is registered before its server runs can block the objects that the server needs.
    "workloads": "apps/|batch/|core/Pod/|core/ReplicationController/|apiregistration.k8s.io/"
    "|admissionregistration.k8s.io/[A-Za-z]+WebhookConfiguration/",
    "config": f"(?:{_BUILT_IN_GROUPS})/",
    "custom": ".",
}
STAGES = ("namespaces", "crds", "config", "workloads", "custom")
"""The order of an apply."""
SHAREABLE_STAGES = ("namespaces", "crds")
"""Those whose objects several add-ons and stacks may declare."""

_STAGE_OF_KEY = "^(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _STAGE_PATTERNS.items()) + ")"
"""A regular expression, for Python and Terraform, in which the group named after a key's stage matches."""


def object_key(kube_object: Mapping[str, Any]) -> str:
    """``group/Kind/namespace/name``, without the version. The namespace ``default`` is implied."""
    group = kube_object["apiVersion"].rpartition("/")[0] or "core"
    metadata = kube_object["metadata"]
    namespace = metadata.get("namespace")
    parts = (group, kube_object["kind"], None if namespace == "default" else namespace, metadata["name"])
    return "/".join(part for part in parts if part)


def object_key_in_terraform(kube_object: Expr, namespace: Expr) -> Expr:
    """An error if the object has no apiVersion, kind or name."""
    # With one argument, coalesce fails on a null or an empty string, which compact would drop.
    name = fn.coalesce(kube_object.attr("metadata.name"))
    place = choose(namespace.equals("default"), "", namespace)
    return fn.join("/", fn.compact([*_group_and_kind(kube_object), place, name]))


def namespace_in_terraform(kube_object: Expr, default: Operand = "") -> Expr:
    """The namespace that the object names. If it names none and its kind may have one, the default."""
    is_cluster_wide = matches(_CLUSTER_WIDE, fn.format("%s/%s/", *_group_and_kind(kube_object)))
    otherwise = default and choose(is_cluster_wide, "", default)
    return fn.try_(fn.coalesce(fn.tostring(kube_object.attr("metadata.namespace"))), otherwise)


def _group_and_kind(kube_object: Expr) -> tuple[Expr, Expr]:
    version_parts = fn.split("/", kube_object.attr("apiVersion"))
    group = choose(fn.length(version_parts).above(1), version_parts.at(0), "core")
    return group, fn.coalesce(kube_object.attr("kind"))


def is_cluster_wide(key: str) -> bool:
    return bool(re.match(_CLUSTER_WIDE, key))


def identity_of(key: str) -> str:
    """The same for every key of one object: that of a ClusterRole may or may not name a namespace."""
    return re.sub(_STRAY_NAMESPACE, r"\1", key)


def identity_in_terraform(key: Expr) -> Expr:
    return fn.replace(key, string(f"/{_STRAY_NAMESPACE}/"), "$1")


def stage_of(key: str) -> str:
    match = re.match(_STAGE_OF_KEY, key)
    return match.lastgroup if match and match.lastgroup else "custom"


def stage_in_terraform(key: Expr) -> Expr:
    stage, matched = variable("stage"), variable("matched")
    return fn.one(
        For(stage, matched, in_=fn.regex(_STAGE_OF_KEY, key), where=matched.differs_from(None)).to_list(stage)
    )
