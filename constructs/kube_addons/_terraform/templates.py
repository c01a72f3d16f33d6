"""Terraform templates: the strings of Terraform JSON, in which ``${`` starts an expression."""

from collections.abc import Mapping

from kube_addons_providers.arguments import Condition
from kube_addons_providers.values import Part, Value

from .._options.tokens import is_token
from .escapes import unquoted
from .expressions import Expr, fn

LONGEST_DIFF = 100_000
"""Plans hide a text with more characters than this, since Terraform compares two in quadratic time and memory."""


class Template(Value):
    pass


def template(*pieces: str | Value) -> Template:
    """Joins text, which may hold tokens, with other templates and with the values of expressions."""
    parts: list[Part] = []
    for piece in pieces:
        if isinstance(piece, str):
            parts.append(unquoted(piece))
        else:
            parts += ("${", *piece.parts, "}") if isinstance(piece, Expr) else piece.parts
    return Template(tuple(parts))


def as_typed(data: object) -> object:
    """Makes a template of each text in the data, keys included, so that Terraform reads no expression into it."""
    if isinstance(data, str):
        return template(data)
    if isinstance(data, Mapping) and not is_token(data):
        return {as_typed(key): as_typed(item) for key, item in data.items()}
    return list(map(as_typed, data)) if isinstance(data, list | tuple) and not is_token(data) else data


def is_fixed(text: Value) -> bool:
    return not (text.names_a_resource or is_token(text.to_json()))


def optional_template(text: str | None) -> Template | None:
    return None if text is None else template(text)


def condition(holds: Expr, *message: str | Value) -> Condition:
    """Returns a precondition or postcondition block."""
    return {"condition": holds, "error_message": template(*message)}


def none_listed(found: Expr, before: str, *after: str | Value) -> Condition:
    """Returns a condition that the list is empty. Its message names the items, between those texts."""
    return condition(fn.length(found).equals(0), before, fn.join(", ", found), *after)
