"""The text that the provider applies for an object, and which of its fields a plan does not print."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kube_addons_providers.values import Value

from .._objects.identity import CRD_KEY, SECRET_KEY, object_key
from .._objects.normal import normal
from .._objects.objects import Object
from .._objects.yaml.writer import Computed, holds_token, to_yaml, to_yaml_template
from .._options.tokens import is_token
from .._terraform.blocks import Blocks
from .._terraform.expressions import Expr, choose, fn, string
from .._terraform.templates import LONGEST_DIFF, Template, template

# The provider saves a body in the state even if the update failed, and then looks for drift only in the
# fields that the live object has. An annotation whose key changes with the body makes it retry.
_REVISION = "kube-addons/revision-"
APPLIED = "applied"
"""This is the value of each annotation that the library adds. Only the keys carry information."""


@dataclass(frozen=True)
class Body:
    text: Value
    hidden_fields: Sequence[Value] | Value | None
    revision: Value
    """The key of the annotation by which a live object shows that it has this text."""


class _Bodies(dict[tuple[object, ...], Body]):
    """The bodies of an app that hold no token, by their JSON and their annotations."""


def revision_of(text: Expr) -> Expr:
    return string(_REVISION, fn.substr(fn.sha256(text), 0, 10))


def body_of(blocks: Blocks, key: str, kube_object: Object, annotations: Sequence[str | Expr]) -> Body:
    """Returns the object's YAML, with a revision annotation and one annotation for each key in ``annotations``."""
    as_json = _fixed_json(kube_object)
    if as_json and key.startswith(CRD_KEY):
        revision = template(_REVISION, _digest(as_json))
        return Body(blocks.constant(_crd_text(as_json), key), _always_hidden(key), revision)
    bodies = blocks.model.app.of(_Bodies)
    if known := bodies.get((as_json, *annotations)):
        return known
    if not as_json and holds_token(kube_object):
        return _with_tokens(blocks, key, kube_object, annotations)
    # The YAML writer runs first, because it gives a clear error for a value that is not plain data.
    text = to_yaml(kube_object)
    applied = _annotated(kube_object, [_REVISION + _digest(text), *annotations])
    hidden = _always_hidden(key) or (_fields(*kube_object) if len(text) > LONGEST_DIFF else None)
    body = Body(to_yaml_template(applied, blocks.hold), hidden, template(_REVISION, _digest(text)))
    return bodies.setdefault((as_json, *annotations), body) if as_json else body


def as_file(blocks: Blocks, objects: Sequence[Object]) -> Template:
    """Returns the objects as one YAML file for people to read, without the annotations that the library adds."""

    def text_of(key: str, kube_object: Object) -> Value:
        if key.startswith(CRD_KEY) and (as_json := _fixed_json(kube_object)):
            return blocks.constant(_readable_text(as_json), f"{key}, as it is committed")
        return to_yaml_template(kube_object, blocks.hold)

    by_key = {object_key(item): normal(item) for item in objects}
    return template(*(piece for key in sorted(by_key) for piece in ("---\n", text_of(key, by_key[key]))))


def _with_tokens(blocks: Blocks, key: str, kube_object: Object, annotations: Sequence[str | Expr]) -> Body:
    own = blocks.hold(to_yaml_template(kube_object, blocks.hold))
    text = to_yaml_template(_annotated(kube_object, [revision_of(own), *annotations]), blocks.hold)
    # The provider would print sensitive and very long values in a plan, so the fields that hold them are hidden.
    with_tokens = _fields("metadata", *(name for name, value in kube_object.items() if holds_token(value)))
    if_short = choose(fn.issensitive(own), with_tokens, None)
    hidden = _always_hidden(key) or choose(fn.length(own).above(LONGEST_DIFF), _fields(*kube_object), if_short)
    return Body(text, hidden, revision_of(own))


def _always_hidden(key: str) -> list[Expr] | None:
    if key.startswith(SECRET_KEY):
        return [string(field) for field in ("data", "stringData", "metadata")]
    # A CRD holds no secret. But the provider would keep a second copy of each in the state, and compare the two.
    return _fields("metadata", "spec") if key.startswith(CRD_KEY) else None


def _fields(*names: str) -> list[Expr]:
    return [string(name) for name in sorted({*names} - {"apiVersion", "kind"})]


def _annotated(kube_object: Object, keys: Sequence[str | Expr]) -> Object:
    own: object = kube_object["metadata"].get("annotations") or {}
    if isinstance(own, Mapping) and not is_token(own):
        own = {**own, **dict.fromkeys(keys, APPLIED)}
    else:
        own = Computed(lambda given: fn.merge(given, fn.zipmap(keys, [APPLIED] * len(keys))), own)
    return {**kube_object, "metadata": {**kube_object["metadata"], "annotations": own}}


def _fixed_json(kube_object: Object) -> str | None:
    """Returns the JSON of an object that is plain data with no token, and else None.

    The clusters of a fleet have many objects in common, so this JSON is the key of the caches here.
    """
    try:
        as_json = json.dumps(kube_object, sort_keys=True)
    except (TypeError, ValueError, RecursionError):
        return None
    return None if _json_holds_token(as_json) else as_json


@lru_cache(maxsize=512)
def _json_holds_token(as_json: str) -> bool:
    return holds_token(json.loads(as_json))


@lru_cache(maxsize=256)
def _crd_text(as_json: str) -> str:
    """Returns the CRD's YAML with its ``spec`` on one line, which halves its size.

    The size matters because Terraform writes the whole state after each object.
    """
    return to_yaml(_annotated(json.loads(as_json), [_REVISION + _digest(as_json)]), on_one_line=["spec"])


@lru_cache(maxsize=256)
def _readable_text(as_json: str) -> str:
    return to_yaml(json.loads(as_json))


@lru_cache(maxsize=256)
def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]
