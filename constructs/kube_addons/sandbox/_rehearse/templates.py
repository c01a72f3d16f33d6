"""Tells the expressions in a Terraform JSON string from its literal text."""

import re
from collections.abc import Iterator
from typing import Any

from ..._terraform.expressions import Expr, fn, string

_OPENER = re.compile(r"\$\$\{|%%\{|[$%]\{")
_IN_EXPRESSION = re.compile(r'["{}]')
_IN_QUOTES = re.compile(r'\\.|"|\$\$\{|%%\{|[$%]\{', re.DOTALL)


def split(template: str) -> Iterator[tuple[str, str]]:
    """Pairs of a kind and its text: ``""`` for a literal, ``"$"`` for an expression, ``"%"`` for a directive."""
    position = 0
    while opener := _OPENER.search(template, position):
        if len(opener[0]) == 3:
            yield "", template[position : opener.start()] + opener[0][1:]
            position = opener.end()
            continue
        yield "", template[position : opener.start()]
        position = max(end for end, _ in _stretches(template, opener.end()))
        yield opener[0][0], template[opener.end() : position - 1]
    yield "", template[position:]


def _stretches(template: str, position: int) -> Iterator[tuple[int, bool]]:
    """Up to the end of the expression that starts here: where each stretch ends, and whether it is in quotes."""
    nesting = ["{"]
    while nesting:
        is_quoted = nesting[-1] == '"'
        found = (_IN_QUOTES if is_quoted else _IN_EXPRESSION).search(template, position)
        if not found:
            yield len(template) + 1, False
            return
        position = found.end()
        yield position, is_quoted
        if found[0] == "}" or found[0] == nesting[-1] == '"':
            nesting.pop()
        elif found[0] in ('"', "{", "${", "%{"):
            nesting.append(found[0][-1])


def only_code(template: str) -> str:
    """A text of the same length, with a space for each character that is literal or in quotes."""
    parts, position = [], 0
    while opener := _OPENER.search(template, position):
        parts.append(" " * (opener.end() - position))
        position = opener.end()
        for end, is_quoted in _stretches(template, position) if len(opener[0]) == 2 else ():
            parts.append(" " * (end - position) if is_quoted else template[position:end])
            position = end
    return "".join(parts).ljust(len(template))


def is_literal(template: str) -> bool:
    return all(kind == "" for kind, _ in split(template))


def as_expression(template: str) -> Expr | None:
    """The template as an operand, or None if it has a directive."""
    parts = [(kind, text) for kind, text in split(template) if text]
    if any(kind == "%" for kind, _ in parts):
        return None
    operands = [Expr((f"({text})",)) if kind else string(text) for kind, text in parts]
    return operands[0] if len(operands) == 1 else fn.join("", operands)


def dynamic_text(value: Any) -> Iterator[tuple[str, str]]:
    """The expressions in a JSON value, keys included: each as it is, and with its quoted text blanked out.

    A heredoc or comment can hide where an expression or quote ends, so with one of those the whole string counts.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield from dynamic_text(key)
            yield from dynamic_text(item)
    elif isinstance(value, list):
        for item in value:
            yield from dynamic_text(item)
    elif isinstance(value, str):
        expressions = [(text, _without_quoted_text(text)) for kind, text in split(value) if kind]
        is_unclear = any(re.search(r"<<|/\*|#|//", code) for _, code in expressions)
        yield from [(value, value)] if is_unclear else expressions


def _without_quoted_text(expression: str) -> str:
    parts, position = [], 0
    for end, is_quoted in _stretches(expression, 0):
        parts.append(" " * (end - position) if is_quoted else expression[position:end])
        position = end
    return "".join(parts) + expression[position:]
