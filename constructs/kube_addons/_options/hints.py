"""Checks options against their type annotations."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, partial, wraps
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    ParamSpec,
    Required,
    TypeVar,
    Union,
    Unpack,
    get_args,
    get_origin,
    get_type_hints,
)

from . import checks
from .errors import ConfigError, located
from .tokens import is_token

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """A decorator for an add-on's ``__init__``. It raises a ``ConfigError`` if an argument does not fit its annotation.

    It reads classes, dataclasses, unions, ``Literal``, ``Sequence``, ``Mapping``, ``Unpack``, and ``Annotated[str,
    pattern or parser, "what is allowed"]``. A plain ``str`` may not be empty, and an ``int`` not negative. A Terraform
    value fits as text or as a number.
    """
    signature = inspect.signature(function)
    each_of_many = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    single = {name for name, item in signature.parameters.items() if item.kind not in each_of_many}
    keywords = [item for item in signature.parameters.values() if item.kind is item.KEYWORD_ONLY]
    takes_any = len(single) < len(signature.parameters)

    @wraps(function)
    def checking(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        given, hints = dict(zip(signature.parameters, args, strict=False)) | kwargs, hints_of(function)
        unpacked = next((get_args(hint)[0] for hint in hints.values() if get_origin(hint) is Unpack), None)
        hints = {name: hint for name, hint in hints.items() if name in single} | (
            hints_of(unpacked) if unpacked else {}
        )
        required = [item.name for item in keywords if item.default is item.empty]
        required += sorted(unpacked.__required_keys__) if unpacked else []
        try:
            for name in kwargs.keys() - single if unpacked else ():
                checks.one_of("an option's name", name, [name for name in hints if name not in ("scope", "id")])
            # A misspelled name is likelier than a missing one, and Python's own error says that.
            if (takes_any or given.keys() <= single) and (missing := [name for name in required if name not in given]):
                raise ConfigError(f"{missing[0]} is missing; pass {missing[0]}=.")
            for name in (name for name in given if name in hints):
                check(name, given[name], hints[name])
        except ConfigError as error:
            raise ConfigError(f"{_place(function, given)}: {error}") from None
        return function(*args, **kwargs)

    return checking


def _place(function: Callable[..., object], given: Mapping[str, Any]) -> str:
    """The path of the construct that is being made or changed, or else the function's name."""
    if "id" in given and hasattr(given.get("scope"), "node"):
        return f"{given['scope'].node.path}/{given['id']}"
    is_made = "self" in given and function.__name__ != "__init__"
    return str(given["self"].node.path) if is_made else function.__qualname__.removesuffix(".__init__")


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
            _check_alternatives(option, value, [item for item in arguments if item is not NoneType])
    elif kind is Annotated and len(arguments) > 2:
        _check_text(option, value, *arguments[1:])
    elif kind is Annotated:
        (arguments[1] if callable(arguments[1]) else partial(check, hint=arguments[0]))(option, value)
    elif kind in (Required, NotRequired):
        check(option, value, arguments[0])
    elif kind is Literal:
        if value not in arguments:
            checks.one_of(option, value, list(map(str, arguments)))
    elif kind in (Sequence, list) and arguments:
        checks.sequence(option, value, object)
        for index, item in enumerate(value):
            check(f"{option}[{index}]", item, arguments[0])
    elif kind in (Mapping, dict) and arguments:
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


def _check_alternatives(option: str, value: object, hints: Sequence[Any]) -> None:
    """The first that is of the value's class says what is wrong, if none fits."""
    if len(hints) > 1 and not is_token(value):
        checks.instance(option, value, *dict.fromkeys(map(_class_of, hints)))
    first, *others = [hint for hint in hints if isinstance(value, _class_of(hint))] or hints
    for other in others:
        with suppress(ConfigError):
            return check(option, value, other)
    return check(option, value, first)


def _class_of(hint: Any) -> type:
    kind = get_origin(hint) or hint
    if kind is Annotated:
        return _class_of(get_args(hint)[0])
    return type(get_args(hint)[0]) if kind is Literal else object if kind in (Any, Union, UnionType) else kind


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
        checks.instance(option, value, *((float, int) if kind is float else (kind,)))
    if is_dataclass(value):
        for field in fields(value):
            check(f"{option}.{field.name}", getattr(value, field.name), hints_of(value.__class__)[field.name])
        with located(option):
            getattr(value, "_check_together", lambda: None)()
