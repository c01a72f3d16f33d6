"""Turns what an add-on declares into plain data, with a readable placeholder for each Terraform value."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kube_addons_providers.framework import TerraformStack

from .._objects.objects import Object
from .._objects.yaml.writer import Computed
from .._options.tokens import is_token
from .._options.write_only import WriteOnly
from .._terraform.expressions import Expr
from .._terraform.resolving import resolved

_PLACEHOLDER = re.compile(r"\$\{[^{}]*\}")


def plain(stack: TerraformStack, value: Any) -> Any:
    if isinstance(value, WriteOnly):
        return plain(stack, value.value)
    if isinstance(value, Computed):
        return plain(stack, value.text)
    if isinstance(value, Expr):
        return value.to_json()
    if is_token(value):
        return str(resolved(stack, value))
    if isinstance(value, Mapping):
        return {plain(stack, key): plain(stack, item) for key, item in value.items()}
    return [plain(stack, item) for item in value] if isinstance(value, list | tuple) else value


def plain_object(stack: TerraformStack, item: Object) -> Object:
    """The values of a Secret are under ``stringData``, as text, however the add-on has encoded them."""
    result: Object = plain(stack, item)
    if (result["apiVersion"], result["kind"]) != ("v1", "Secret") or not isinstance(result.get("data"), dict):
        return result
    data = result.pop("data")
    return {
        **result,
        "stringData": {**{key: _text(text) for key, text in data.items()}, **result.get("stringData", {})},
    }


def _text(encoded: str) -> str:
    with suppress(ValueError):
        return encoded if _PLACEHOLDER.search(encoded) else base64.b64decode(encoded, validate=True).decode()
    return encoded
