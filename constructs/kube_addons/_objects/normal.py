"""Rewrites an object where, applied as it is written, it would fail or never end up as it says."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._options.tokens import is_token
from .._terraform.expressions import Expr, For, fn, variable
from .identity import JOB_KEY, SECRET_KEY, is_cluster_wide, namespace_in, object_key
from .objects import SERVER_FIELDS, Object, field_at, make, secret_data
from .yaml.writer import Computed, holds_token

_POLICY_KEY = "networking.k8s.io/NetworkPolicy/"
_WITH_A_CA = ("apiextensions.k8s.io/", "apiregistration.k8s.io/", "admissionregistration.k8s.io/")
_STEPS_TO_A_CA = ("spec", "conversion", "webhook", "webhooks", "clientConfig")
_TO_CLIENT_CONFIG = ("spec", "conversion", "webhook", "clientConfig")
_LONGEST_PLACEHOLDER = 16
_TTL_FIELD = "ttlSecondsAfterFinished"


def in_namespace(kube_object: Object, namespace: str | None) -> Object:
    """In that namespace, unless it names its own or its kind has none."""
    metadata = kube_object["metadata"]
    if namespace is None or metadata.get("namespace") or is_cluster_wide(object_key(kube_object)):
        return kube_object
    return {**kube_object, "metadata": {**metadata, "namespace": namespace}}


def without_implied_namespace(kube_object: Object) -> Object:
    """The provider replaces an object whose namespace is spelled in a new way, so it gets each in one spelling."""
    if namespace_in(object_key(kube_object)):
        return kube_object
    return {
        **kube_object,
        "metadata": {name: item for name, item in kube_object["metadata"].items() if name != "namespace"},
    }


def with_default_strategy(kube_object: Object) -> Object:
    """A default that the API server fills in has no owner, so it would stay, and forbid a later ``Recreate``."""
    spec = kube_object.get("spec")
    is_whole = (
        object_key(kube_object).startswith("apps/Deployment/") and isinstance(spec, Mapping) and "selector" in spec
    )
    strategy = (kube_object["spec"].get("strategy") or {}) if is_whole else None
    if not isinstance(strategy, Mapping) or holds_token(strategy) or strategy.get("type") == "Recreate":
        return kube_object
    limits = {"maxSurge": "25%", "maxUnavailable": "25%", **(strategy.get("rollingUpdate") or {})}
    return {
        **kube_object,
        "spec": {**kube_object["spec"], "strategy": {"type": "RollingUpdate", "rollingUpdate": limits}},
    }


def normal(kube_object: Object) -> Object:
    key, spec = object_key(kube_object), kube_object.get("spec")
    metadata = {name: value for name, value in kube_object["metadata"].items() if name not in SERVER_FIELDS}
    # An empty or null `annotations` would be a field of its own to the API server.
    metadata = {name: value for name, value in metadata.items() if value or name != "annotations"}
    kube_object = {**kube_object, "metadata": metadata}
    if key.startswith(SECRET_KEY):
        return _without_string_data(kube_object)
    if key.startswith(_WITH_A_CA):
        return dict(_without_placeholder_ca(kube_object))
    if not isinstance(spec, Mapping) or is_token(spec):
        return kube_object
    if key.startswith(JOB_KEY):
        # Terraform forgets an object that is gone, and would run the Job again with every apply.
        return {**kube_object, "spec": {name: value for name, value in spec.items() if name != _TTL_FIELD}}
    if key.startswith(_POLICY_KEY) and "podSelector" in spec:
        return {**kube_object, "spec": _with_empty_rules(spec)}
    return kube_object


def only_conversion_ca(crd: Object) -> Object | None:
    """Returns the CRD with no field but the CA of its conversion webhook, or None if it has no such CA."""
    if crd["kind"] != "CustomResourceDefinition" or not (ca := field_at(crd, *_TO_CLIENT_CONFIG, "caBundle")):
        return None
    spec = {"conversion": {"webhook": {"clientConfig": {"caBundle": ca}}}}
    return make(crd["apiVersion"], crd["kind"], crd["metadata"]["name"], spec=spec)


def without_conversion_ca(value: Object, path: Sequence[str] = _TO_CLIENT_CONFIG) -> Object:
    if path:
        return {**value, path[0]: without_conversion_ca(value[path[0]], path[1:])}
    return {name: item for name, item in value.items() if name != "caBundle"}


def _without_placeholder_ca(value: Any) -> Any:
    """A controller puts the real CA in its place, and an apply must not undo that."""
    if isinstance(value, list) and not is_token(value):
        return [_without_placeholder_ca(item) for item in value]
    if not isinstance(value, dict) or is_token(value):
        return value
    given = value.get("caBundle")
    is_placeholder = isinstance(given, str) and len(given) <= _LONGEST_PLACEHOLDER and not is_token(given)
    return {
        name: _without_placeholder_ca(item) if name in _STEPS_TO_A_CA else item
        for name, item in value.items()
        if not (name == "caBundle" and is_placeholder)
    }


def _without_string_data(secret: Object) -> Object:
    """Server-side apply never removes a key that was written through ``stringData``."""
    data, strings = secret.get("data") or {}, secret.get("stringData")
    rest = {name: value for name, value in secret.items() if name != "stringData"}
    if not strings or _is_whole_token(data):
        return secret
    if _is_whole_token(strings):
        return secret if data else {**rest, "data": Computed(_base64_values, strings)}
    return {**rest, "data": {**data, **secret_data({key: "" if v is None else v for key, v in strings.items()})}}


def _is_whole_token(mapping: object) -> bool:
    return is_token(mapping) or not isinstance(mapping, Mapping)


def _base64_values(strings: Expr) -> Expr:
    key, text = variable("key"), variable("text")
    return For(key, text, in_=strings).to_map(key, fn.base64encode(text))


def _with_empty_rules(spec: Mapping[str, object]) -> dict[str, object]:
    """Only a field that is written is watched for drift, and a rule added to a default-deny policy opens it."""
    kinds = spec.get("policyTypes") or ["Ingress"]
    fields = [kind.lower() for kind in ("Ingress", "Egress") if isinstance(kinds, list | tuple) and kind in kinds]
    return {**spec, **{field: [] for field in fields if spec.get(field) is None}}
