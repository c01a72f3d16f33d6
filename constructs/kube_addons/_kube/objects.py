"""Kubernetes objects as plain dicts: their identity, their place in the order, and those that add-ons share."""

import base64
import re
from collections.abc import Mapping
from typing import Any

from .._options.mappings import present
from .._options.tokens import is_token
from .._terraform.templates import Computed

Object = dict[str, Any]

DEFAULT_LABELS_PREFIX = "particule.io"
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
"""The order of an apply. An object's stage is part of its address, so this never changes."""

STAGE_OF_KEY = "^(?:" + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _STAGE_PATTERNS.items()) + ")"
"""A regular expression, for Python and Terraform, in which the group named after a key's stage matches."""


def object_key(kube_object: Mapping[str, Any]) -> str:
    """``group/Kind/namespace/name``, without the version. The namespace ``default`` is implied."""
    group = kube_object["apiVersion"].rpartition("/")[0] or "core"
    metadata = kube_object["metadata"]
    namespace = metadata.get("namespace")
    parts = (group, kube_object["kind"], None if namespace == "default" else namespace, metadata["name"])
    return "/".join(part for part in parts if part)


def stage_of(key: str) -> str:
    match = re.match(STAGE_OF_KEY, key)
    return match.lastgroup if match and match.lastgroup else "custom"


def make(
    api_version: str,
    kind: str,
    name: str,
    namespace: str | None = None,
    labels: Mapping[str, str] | None = None,
    **fields: Any,
) -> Object:
    metadata = present(name=name, namespace=namespace, labels=dict(labels) if labels else None)
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def annotated(kube_object: Object, annotations: Mapping[str, str]) -> Object:
    """With these annotations too, and with no ``annotations`` key if that leaves none."""
    metadata = dict(kube_object["metadata"])
    own = metadata.pop("annotations", None)
    combined = {**(own or {}), **annotations} if annotations else own
    return {**kube_object, "metadata": {**metadata, "annotations": combined} if combined else metadata}


def namespace_object(name: str, labels: Mapping[str, str] | None = None) -> Object:
    return make("v1", "Namespace", name, labels=labels)


def secret_object(name: str, namespace: str, values: Mapping[str, str]) -> Object:
    # `data`, because server-side apply never removes a key that was written through `stringData`.
    data = {
        key: Computed("base64encode({})", value) if is_token(value) else base64.b64encode(value.encode()).decode()
        for key, value in values.items()
    }
    return make("v1", "Secret", name, namespace, type="Opaque", data=data)


def network_policy(name: str, namespace: str, **spec: Any) -> Object:
    """An ingress policy for every Pod of the namespace, unless ``spec`` says otherwise."""
    defaults = {"podSelector": {}, "policyTypes": ["Ingress"]}
    return make("networking.k8s.io/v1", "NetworkPolicy", name, namespace, spec={**defaults, **spec})


def same_namespace_policy(namespace: str) -> Object:
    # A bare Pod selector needs no label on the namespace, which may belong to someone else.
    return network_policy(f"{namespace}-allow-namespace", namespace, ingress=[{"from": [{"podSelector": {}}]}])
