"""Follows the references of a stack's JSON, by their text."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from .stack import blocks

ADDRESS = re.compile(r"(?<![-\w.])(?:data\.)?[A-Za-z_][-\w]*\.[A-Za-z_][-\w]*")


def reached_from(start: object, configuration: Mapping[str, Any]) -> set[str]:
    """The address of each variable, local, module, resource and data source that ``start`` reads, at any remove."""
    return reached_from_each([start], configuration)[0]


def reached_from_each(starts: Iterable[object], configuration: Mapping[str, Any]) -> list[set[str]]:
    bodies: dict[str, object] = {block.address: block.body for block in blocks(dict(configuration))}
    for prefix, key in (("var", "variable"), ("local", "locals"), ("module", "module")):
        bodies |= {f"{prefix}.{name}": body for name, body in configuration.get(key, {}).items()}
    return [_reached(start, bodies) for start in starts]


def _reached(start: object, bodies: Mapping[str, object]) -> set[str]:
    reached: set[str] = set()
    waiting = [start]
    while waiting:
        found = (set(ADDRESS.findall(json.dumps(waiting.pop()))) & bodies.keys()) - reached
        reached |= found
        waiting += [bodies[address] for address in found]
    return reached
