"""Separates the WriteOnly values of a chart from the others."""

from collections.abc import Mapping
from typing import Any

from .._objects.withheld import WRITE_ONLY_STAND_IN
from .._options.tokens import is_token
from .._options.write_only import WriteOnly, check_secret


def with_stand_ins(value: Any) -> Any:
    if isinstance(value, WriteOnly):
        check_secret("a value", value)
        return f"{WRITE_ONLY_STAND_IN}{value.revision}"
    if isinstance(value, Mapping) and not is_token(value):
        return {key: with_stand_ins(item) for key, item in value.items()}
    return list(map(with_stand_ins, value)) if isinstance(value, list | tuple) and not is_token(value) else value


def write_only_part(values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the branches that lead to a WriteOnly. Helm replaces a list as a whole, so such a list stays whole."""
    held = {key: item for key, item in values.items() if _holds_one(item)}
    return {key: write_only_part(item) if isinstance(item, Mapping) else item for key, item in held.items()}


def _holds_one(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return any(map(_holds_one, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, WriteOnly)
