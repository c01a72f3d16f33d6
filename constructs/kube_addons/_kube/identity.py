"""An object's key, and its stage in an apply. Both are part of its Terraform address, so neither ever changes.

Python works them out for local objects, and Terraform for downloaded ones. One table of cases tests both.
"""

import re
from collections.abc import Mapping
from typing import Any

from .._terraform.expressions import Expr, choose, fn

NAMESPACE_KEY = "core/Namespace/"
CRD_KEY = "apiextensions.k8s.io/CustomResourceDefinition/"
SECRET_KEY = "core/Secret/"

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

_STAGE_OF_KEY = "^(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _STAGE_PATTERNS.items()) + ")"
"""A regular expression, for Python and Terraform, in which the group named after a key's stage matches."""


def object_key(kube_object: Mapping[str, Any]) -> str:
    """``group/Kind/namespace/name``, without the version. The namespace ``default`` is implied."""
    group = kube_object["apiVersion"].rpartition("/")[0] or "core"
    metadata = kube_object["metadata"]
    namespace = metadata.get("namespace")
    parts = (group, kube_object["kind"], None if namespace == "default" else namespace, metadata["name"])
    return "/".join(part for part in parts if part)


def object_key_in_terraform(kube_object: Expr) -> Expr:
    """An error if the object has no apiVersion, kind or name."""
    version_parts = fn.split("/", kube_object.attr("apiVersion"))
    group = choose(fn.length(version_parts).above(1), version_parts.at(0), "core")
    given_namespace = kube_object.attr("metadata.namespace")
    namespace = fn.try_(choose(given_namespace.equals("default"), "", given_namespace), "")
    # With one argument, coalesce fails on a null or an empty string, which compact would drop.
    kind, object_name = fn.coalesce(kube_object.attr("kind")), fn.coalesce(kube_object.attr("metadata.name"))
    return fn.join("/", fn.compact([group, kind, namespace, object_name]))


def stage_of(key: str) -> str:
    match = re.match(_STAGE_OF_KEY, key)
    return match.lastgroup if match and match.lastgroup else "custom"


def stages_in_terraform(key: Expr) -> Expr:
    """An object with an attribute for each stage, which is null for all but the key's own."""
    return fn.regex(_STAGE_OF_KEY, key)
