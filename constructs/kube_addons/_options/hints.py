"""Checks options against their type annotations."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cache, wraps
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from . import checks
from .errors import ConfigError, located
from .tokens import is_token

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Has an add-on's ``__init__`` check each argument against its annotation, as ``Addon.check`` does."""
    signature = inspect.signature(function)
    named = [name for name, item in signature.parameters.items() if item.kind is not item.VAR_KEYWORD]

    @wraps(function)
    def checking(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        given, hints = signature.bind(*args, **kwargs).arguments, hints_of(function)
        try:
            for name in named:
                if name in given and name in hints:
                    check(name, given[name], hints[name])
        except ConfigError as error:
            raise ConfigError(f"{_place(function, given)}: {error}") from None
        return function(*args, **kwargs)

    return checking


def _place(function: Callable[..., object], given: Mapping[str, Any]) -> str:
    """The path of the construct that is being made or changed, or else the function's name."""
    if hasattr(given.get("scope"), "node"):
        return f"{given['scope'].node.path}/{given['id']}"
    return str(given["self"].node.path) if "self" in given else function.__qualname__


@cache
def hints_of(annotated: object) -> dict[str, Any]:
    return get_type_hints(annotated, include_extras=True)


def check(option: str, value: Any, hint: Any) -> None:
    """A dataclass is checked field by field, and then by its ``_check_together``, if it has that method.

    ``Annotated[str, test, what is allowed]`` is text that a pattern matches, or that a function can parse.
    ``Annotated[type, function]`` leaves the whole check to a function of the option's name and value.
    """
    kind, arguments = get_origin(hint), get_args(hint)
    if kind in (Union, UnionType):
        if value is not None or NoneType not in arguments:
            check(option, value, _alternative(option, value, [item for item in arguments if item is not NoneType]))
    elif kind is Annotated and len(arguments) == 2:
        arguments[1](option, value)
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
        _check_plain(option, value, kind or hint)


def _check_text(option: str, value: Any, test: str | Callable[[str], object], allowed: str) -> None:
    checks.matches(option, value, test if isinstance(test, str) else ".+", allowed)
    if callable(test) and not is_token(value):
        try:
            test(value)
        except ValueError:
            checks.refuse(option, value, allowed)


def _alternative(option: str, value: object, hints: Sequence[Any]) -> Any:
    """The one of the value's class. A token passes for the first."""
    if len(hints) > 1 and not is_token(value):
        checks.instance(option, value, *map(_class_of, hints))
    return next((hint for hint in hints if isinstance(value, _class_of(hint))), hints[0])


def _class_of(hint: Any) -> type:
    kind = get_origin(hint) or hint
    if kind is Annotated:
        return _class_of(get_args(hint)[0])
    return str if kind is Literal else object if kind in (Any, Union, UnionType) else kind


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
        for field in fields(value):
            check(f"{option}.{field.name}", getattr(value, field.name), hints_of(value.__class__)[field.name])
        with located(option):
            getattr(value, "_check_together", lambda: None)()
