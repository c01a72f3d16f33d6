"""Writes the paths of values in the syntax of Helm's ``--set``."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..._options.tokens import is_token


def by_path(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yields each value that holds no others, with its path. An empty list or mapping is one too."""
    if isinstance(value, Mapping) and value and not is_token(value):
        for key, item in value.items():
            step = re.sub(r"[\\.,=\[]", r"\\\g<0>", str(key))
            yield from by_path(item, f"{path}.{step}" if path else step)
    elif isinstance(value, list | tuple) and value and not is_token(value):
        for index, item in enumerate(value):
            yield from by_path(item, f"{path}[{index}]")
    else:
        yield path, value
