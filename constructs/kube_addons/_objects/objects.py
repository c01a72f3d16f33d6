"""Kubernetes objects as plain dicts: how they are made, and those that add-ons share."""

import base64
from collections.abc import Mapping
from typing import Any

from .._options.mappings import present
from .._options.tokens import is_token
from .._options.write_only import SecretValue, WriteOnly
from .._terraform.expressions import fn
from .yaml.writer import Computed

Object = dict[str, Any]

DEFAULT_LABELS_PREFIX = "particule.io"

SERVER_FIELDS = ("managedFields", "resourceVersion", "uid")
"""Metadata that `kubectl get` prints, and with which a server-side apply fails."""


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


def annotations_of(kube_object: Object) -> Mapping[str, Any]:
    annotations = kube_object["metadata"].get("annotations")
    return annotations if isinstance(annotations, Mapping) else {}


def field_at(value: object, *path: str) -> Any:
    """Returns what the object has at that path, or None."""
    for step in path:
        value = value.get(step) if isinstance(value, Mapping) else None
    return value


def pod_spec_of(kube_object: Object) -> Mapping[str, Any]:
    """Returns the spec of a Pod, or of the Pods that a workload makes. It is empty for any other object."""
    paths = {"Pod": ("spec",), "CronJob": ("spec", "jobTemplate", "spec", "template", "spec")}
    spec = field_at(kube_object, *paths.get(kube_object["kind"], ("spec", "template", "spec")))
    return spec if isinstance(spec, Mapping) else {}


def annotated(kube_object: Object, annotations: Mapping[str, object]) -> Object:
    """With these annotations too, and with no ``annotations`` key if that leaves none."""
    metadata = dict(kube_object["metadata"])
    own = metadata.pop("annotations", None)
    combined = {**(own or {}), **annotations} if annotations else own
    return {**kube_object, "metadata": {**metadata, "annotations": combined} if combined else metadata}


def namespace_object(name: str, labels: Mapping[str, str] | None = None) -> Object:
    return make("v1", "Namespace", name, labels=labels)


def secret_object(name: str, namespace: str, values: Mapping[str, SecretValue]) -> Object:
    return make("v1", "Secret", name, namespace, type="Opaque", data=secret_data(values))


def secret_data(values: Mapping[str, SecretValue]) -> dict[str, object]:
    return {
        key: Computed(fn.base64encode, value)
        if isinstance(value, WriteOnly) or is_token(value)
        else base64.b64encode(value.encode()).decode()
        for key, value in values.items()
    }


def network_policy(name: str, namespace: str, **spec: Any) -> Object:
    """An ingress policy for every Pod of the namespace, unless ``spec`` says otherwise."""
    defaults = {"podSelector": {}, "policyTypes": ["Ingress"]}
    return make("networking.k8s.io/v1", "NetworkPolicy", name, namespace, spec={**defaults, **spec})


def same_namespace_policy(namespace: str) -> Object:
    # A bare Pod selector needs no label on the namespace, which may belong to someone else.
    return network_policy(f"{namespace}-allow-namespace", namespace, ingress=[{"from": [{"podSelector": {}}]}])
