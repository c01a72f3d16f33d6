"""The type of the strings that Terraform evaluates. It needs no Node."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol


class Addressed(Protocol):
    @property
    def address(self) -> str: ...


Part = str | Addressed
"""Source text, or a block. A block's address is read at synth, when the user can no longer rename it."""


@dataclass(frozen=True)
class Value:
    """A string of Terraform JSON. A plain ``str`` is none, so mypy finds text that nobody has escaped."""

    parts: tuple[Part, ...]

    def to_json(self) -> str:
        return "".join(part if isinstance(part, str) else part.address for part in self.parts)

    @property
    def names_a_resource(self) -> bool:
        return not all(isinstance(part, str) for part in self.parts)

    def __str__(self) -> NoReturn:
        raise TypeError("A template or expression is not text; pass it to template() as a piece of its own.")


def to_json(data: object, write: Callable[[Value], str] = lambda value: value.to_json()) -> Any:
    """``data`` with each Value in it written out, keys included."""
    if isinstance(data, Value):
        return write(data)
    if isinstance(data, dict):
        return {to_json(key, write): to_json(item, write) for key, item in data.items()}
    return [to_json(item, write) for item in data] if isinstance(data, list | tuple) else data
