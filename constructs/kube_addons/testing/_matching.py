"""Finds items by some of their fields, and says how the nearest one differs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any

import yaml

Item = dict[str, Any]


class _Absent(Enum):
    ABSENT = "absent"

    def __repr__(self) -> str:
        return "absent"


ABSENT = _Absent.ABSENT
"""In a pattern, it matches a field that is not there."""

_SAYS_WHICH = ("kind", "name", "namespace", "metadata.name", "metadata.namespace")
_LONGEST_ITEM = 60


class Items(list[Item]):
    """A list of dicts that can be searched by some of their fields.

    Example::

        pool = template.objects.find(kind="NodePool", spec={"limits": {"cpu": 1000}})

    In a pattern, a dict matches one that has at least those fields, and a list matches one that has a match for each
    of its items, in any order. An empty dict or list matches only an empty one. A compiled regular expression
    matches text in which it is found, a function matches what it returns True for, and ``ABSENT`` matches a missing
    field. Anything else must be equal.
    """

    def where(self, pattern: Mapping[str, Any] | None = None, /, **fields: Any) -> "Items":
        """All the items that match."""
        wanted = {**(pattern or {}), **fields}
        return Items(item for item in self if not (wanted and any(_differences(wanted, item, ""))))

    def find(self, pattern: Mapping[str, Any] | None = None, /, **fields: Any) -> Item:
        """The one item that matches. It is an AssertionError, which shows the nearest item, if none does."""
        __tracebackhide__ = True
        wanted = {**(pattern or {}), **fields}
        found = self.where(wanted)
        if len(found) > 1:
            raise AssertionError(f"{len(found)} items match {wanted!r}: {', '.join(map(_title, found))}.")
        if not found:
            raise AssertionError(self._describe_nearest(wanted))
        return found[0]

    def _describe_nearest(self, wanted: Mapping[str, Any]) -> str:
        if not self:
            return f"Nothing matches {wanted!r}, since there is no item at all."

        def distance(item: Item) -> tuple[int, ...]:
            """The kind counts most, and then the name."""
            paths = [path for path, _, _ in _differences(wanted, item, "")]
            return "kind" in paths, sum(path in _SAYS_WHICH for path in paths), len(paths)

        nearest = min(self, key=distance)
        said = [f"  {path} is {has!r}, not {want!r}" for path, want, has in _differences(wanted, nearest, "")]
        lines = yaml.safe_dump(nearest, sort_keys=False, allow_unicode=True).splitlines()
        shown = [*lines[:_LONGEST_ITEM], *["..."] * (len(lines) > _LONGEST_ITEM)]
        return "\n".join([f"Nothing matches. The nearest is {_title(nearest)}, where", *said, "", *shown])


def _differences(wanted: Any, actual: Any, path: str) -> Iterator[tuple[str, Any, Any]]:
    """The path of each field that differs, with what is wanted and what is there."""
    if isinstance(wanted, Mapping) and wanted and (isinstance(actual, Mapping) or actual is ABSENT):
        fields = {} if actual is ABSENT else actual
        for key, item in wanted.items():
            yield from _differences(item, fields.get(key, ABSENT), f"{path}.{key}".removeprefix("."))
    elif isinstance(wanted, list | tuple) and wanted and isinstance(actual, list) and actual:
        for item in wanted:
            yield from _nearest_in(item, actual, path)
    elif not _is_match(wanted, actual):
        yield path, wanted, actual


def _nearest_in(wanted: Any, items: Sequence[Any], path: str) -> list[tuple[str, Any, Any]]:
    if not isinstance(wanted, Mapping | list | tuple):
        return [] if any(_is_match(wanted, item) for item in items) else [(path, [..., wanted, ...], items)]
    return min((list(_differences(wanted, item, f"{path}[{index}]")) for index, item in enumerate(items)), key=len)


def _is_match(wanted: Any, actual: Any) -> bool:
    if isinstance(wanted, re.Pattern):
        return isinstance(actual, str) and bool(wanted.search(actual))
    if callable(wanted):
        return actual is not ABSENT and bool(wanted(actual))
    # To Python, 1 equals True.
    return bool(wanted == actual) and isinstance(wanted, bool) == isinstance(actual, bool)


def _title(item: Item) -> str:
    place = item.get("metadata", item)
    name = "/".join(str(place[key]) for key in ("namespace", "name") if place.get(key))
    return f"{item.get('kind', '')} {name}".strip()
