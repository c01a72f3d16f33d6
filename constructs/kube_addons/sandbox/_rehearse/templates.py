"""Tells the expressions in a Terraform JSON string from its literal text."""

import re
from collections.abc import Iterator
from typing import Any

from ..._core.text import quote

_OPENER = re.compile(r"\$\$\{|%%\{|[$%]\{")
_IN_EXPRESSION = re.compile(r'["{}]')
_PLAIN_STRING = re.compile(r'"(?:[^"\\$%]++|\\.)*+"')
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
        position = _end_of_expression(template, opener.end())
        yield opener[0][0], template[opener.end() : position - 1]
    yield "", template[position:]


def _end_of_expression(template: str, position: int) -> int:
    nesting = ["{"]
    while nesting:
        found = (_IN_QUOTES if nesting[-1] == '"' else _IN_EXPRESSION).search(template, position)
        if not found:
            return len(template) + 1
        position = found.end()
        if found[0] == "}" or found[0] == nesting[-1] == '"':
            nesting.pop()
        elif found[0] in ('"', "{", "${", "%{"):
            nesting.append(found[0][-1])
    return position


def is_literal(template: str) -> bool:
    return all(kind == "" for kind, _ in split(template))


def as_expression(template: str) -> str | None:
    """The template as an operand, or None if it has a directive."""
    parts = [(kind, text) for kind, text in split(template) if text]
    if any(kind == "%" for kind, _ in parts):
        return None
    operands = [f"({text})" if kind else quote(text) for kind, text in parts]
    return operands[0] if len(operands) == 1 else f'join("", [{", ".join(operands)}])'


def dynamic_text(value: Any) -> Iterator[str]:
    """The expressions in a JSON value, keys included.

    A heredoc or comment can hide where an expression ends, so with one of those the whole string counts.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield from dynamic_text(key)
            yield from dynamic_text(item)
    elif isinstance(value, list):
        for item in value:
            yield from dynamic_text(item)
    elif isinstance(value, str):
        for kind, text in split(value):
            if kind and not _PLAIN_STRING.fullmatch(text):
                yield value if re.search(r"<<|/\*|#|//", _without_strings(text)) else text


def _without_strings(expression: str) -> str:
    return re.sub(r'"(?:[^"\\$%]|\\.|[$%](?!\{))*"', '""', expression)
