"""Checks an option against a type annotation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from . import checks
from .tokens import is_token


def check(option: str, value: Any, hint: Any) -> None:
    """A dataclass is checked field by field.

    ``Annotated[str, test, what is allowed]`` is text that a pattern matches, or that a function can parse.
    """
    kind, arguments = get_origin(hint), get_args(hint)
    if kind in (Union, UnionType):
        if value is not None or NoneType not in arguments:
            check(option, value, _alternative(value, arguments))
    elif kind is Annotated:
        _check_text(option, value, *arguments[1:])
    elif kind is Literal:
        checks.one_of(option, value, arguments)
    elif kind is Sequence:
        checks.sequence(option, value, object)
        for index, item in enumerate(value):
            check(f"{option}[{index}]", item, arguments[0])
    elif kind is Mapping:
        checks.instance(option, value, Mapping)
        for key, item in () if is_token(value) else value.items():
            check(f"a key of {option}", key, arguments[0])
            check(f"{option}[{key!r}]", item, arguments[1])
    elif hint is not Any:
        _check_plain(option, value, hint)


def _check_text(option: str, value: Any, test: str | Callable[[str], object], allowed: str) -> None:
    checks.matches(option, value, test if isinstance(test, str) else ".+", allowed)
    if callable(test) and not is_token(value):
        try:
            test(value)
        except ValueError:
            checks.refuse(option, value, allowed)


def _alternative(value: object, hints: Sequence[Any]) -> Any:
    """The class of which the value is an instance, or else the first, whose check then says what is wrong."""
    return next((hint for hint in hints if isinstance(hint, type) and isinstance(value, hint)), hints[0])


def _check_plain(option: str, value: Any, kind: type) -> None:
    if kind is str:
        # It may be a secret, so only an empty one is shown.
        checks.instance(option, value, str)
        checks.text(option, value)
    elif kind is bool:
        checks.flag(option, value)
    elif kind is int:
        checks.integer(option, value, 0)
    else:
        checks.instance(option, value, kind)
    if is_dataclass(value):
        hints = get_type_hints(type(value), include_extras=True)
        for field in fields(value):
            check(f"{option}.{field.name}", getattr(value, field.name), hints[field.name])
