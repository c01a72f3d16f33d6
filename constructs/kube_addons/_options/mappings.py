"""Dicts that are made from options."""

from collections.abc import Mapping
from typing import Any, TypeVar

from .tokens import is_token

Field = TypeVar("Field")


def present(**fields: Field | None) -> dict[str, Field]:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def merged(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Merge as Helm merges values: dicts key by key, and anything else replaced."""
    result = dict(base)
    for key, value in overrides.items():
        both = isinstance(value, Mapping) and not is_token(value) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both else value
    return result
