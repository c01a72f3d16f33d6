"""Objects that a builder has made together, with the Secrets and outputs that go with them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._options.write_only import SecretValue
from .objects import Object

if TYPE_CHECKING:
    from .._terraform.blocks import Blocks


@dataclass(frozen=True)
class Parts:
    objects: Sequence[Object]
    secrets: Sequence[Object] = field(default=(), repr=False)
    credentials: Mapping[str, SecretValue] = field(default_factory=dict, repr=False)
    """By option, what the user gave that should not be plain text."""
    outputs: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False)
    """By id, the value and the description of each. All are sensitive."""

    def announce(self, owner: "Blocks") -> None:
        for option, value in self.credentials.items():
            owner.warn_if_plain(option, value)
        for id, (value, description) in self.outputs.items():
            owner.output(id, owner.through_local(value), description, sensitive=True)


class ObjectList(Mapping[str, Any]):
    """It reads as a Kubernetes ``List``, and so goes wherever an object does."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._list = {"apiVersion": "v1", "kind": "List", "items": [*parts.objects, *parts.secrets]}

    def __getitem__(self, key: str) -> Any:
        return self._list[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._list)

    def __len__(self) -> int:
        return len(self._list)


def parts_of(objects: Sequence[object]) -> list[Parts]:
    """Of those that a builder has made."""
    return [item._parts for item in objects if isinstance(item, ObjectList)]  # noqa: SLF001  (They are not public.)
