"""Inputs that grow in one way each, with a scale of 1 or more."""

import hashlib
import json
from collections.abc import Callable


def _config_map(name: str, data: str) -> str:
    return f"---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{data}"


def _script(lines: int) -> str:
    return "  script: |\n" + "".join(f"    line {line} of a file that costs ${{five}}\n" for line in range(lines))


def objects(scale: int) -> str:
    return "".join(_config_map(f"c{number}", _script(100)) for number in range(100 * scale))


def lines(scale: int) -> str:
    return _config_map("c", _script(10_000 * scale))


def storable_lines(scale: int) -> str:
    """At scale 10, just under the 1 MiB that a ConfigMap may hold."""
    return _config_map("c", _script(2400 * scale))


def keys(scale: int) -> str:
    return _config_map("c", "".join(f"  key-{key}: a value of middling length\n" for key in range(10_000 * scale)))


def one_line(scale: int) -> str:
    """Braces, digests and digits, which CDKTF inspects in a text that holds a token."""
    panels = [{"id": hashlib.sha256(str(number).encode()).hexdigest()} for number in range(4000 * scale)]
    return _config_map("c", f"  token: TOKEN\n  json: '{json.dumps([panels, '7' * 100_000 * scale])}'\n")


def tokens(scale: int) -> str:
    return "".join(_config_map(f"c{number}", "  token: TOKEN\n") for number in range(100 * scale))


def helm_values(scale: int) -> str:
    return "files:\n" + _script(10_000 * scale)


SHAPES: dict[str, tuple[Callable[[int], str], str]] = {
    "objects": (objects, "file"),
    "objects from a URL": (objects, "url"),
    "objects with a token each": (tokens, "text"),
    "lines in one object": (lines, "file"),
    "lines from a URL": (lines, "url"),
    "keys in one object": (keys, "file"),
    "length of one line": (one_line, "text"),
    "lines of Helm values": (helm_values, "values"),
}
"""By what grows: the input, and how ``input_app.py`` passes it."""
