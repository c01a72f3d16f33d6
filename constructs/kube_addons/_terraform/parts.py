"""Holds what the add-ons of an app, a stack or a cluster share."""

from collections.abc import Callable, Iterator
from typing import Any, ParamSpec, TypeVar, cast

from kube_addons_providers.framework import Construct

Part = TypeVar("Part")
Arguments = ParamSpec("Arguments")


class Parts:
    """At most one instance of each class. So a model can hold parts whose classes are in the folders above its own."""

    def __init__(self) -> None:
        self._by_class: dict[object, Any] = {}

    def of(self, kind: Callable[Arguments, Part], *arguments: Arguments.args, **more: Arguments.kwargs) -> Part:
        """Returns the instance of that class. The first call makes it, with these arguments."""
        if kind not in self._by_class:
            self._by_class[kind] = kind(*arguments, **more)
        return cast(Part, self._by_class[kind])

    def find(self, kind: type[Part]) -> Part | None:
        return self._by_class.get(kind)

    def __iter__(self) -> Iterator[object]:
        return iter(list(self._by_class.values()))


def parts_of(construct: Construct) -> Parts:
    """Returns the parts of an app or a stack, which are kept on that construct."""
    return cast(Parts, vars(construct).setdefault("_kube_addons", Parts()))
