"""Finds the container images that objects name."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

_HOLD_ONLY_DATA = ("ConfigMap", "CustomResourceDefinition", "Secret")
# An operator is often told by a flag or a variable which image to start.
_FLAG = re.compile(r"--[-\w]*(?:image|reloader)=(\S+[:@]\S+)")
_VARIABLE = re.compile(r"(?:^|_)IMAGE(?:_|$)")
_REFERENCE = re.compile(r"\S+/\S+[:@]\S+")


def images_in(objects: Iterable[Mapping[str, Any]]) -> set[str]:
    return {image for item in objects if item["kind"] not in _HOLD_ONLY_DATA for image in _within(item.get("spec"))}


def _within(value: object) -> Iterator[str]:
    if isinstance(value, Mapping):
        if isinstance(image := value.get("image"), str) and image:
            yield image
        if _VARIABLE.search(str(value.get("name"))) and _REFERENCE.fullmatch(str(value.get("value"))):
            yield str(value["value"])
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _within(item)
    elif isinstance(value, str) and (flag := _FLAG.fullmatch(value)):
        yield flag[1]
