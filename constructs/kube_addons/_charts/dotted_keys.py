"""Finds values that are written as for ``helm --set``, which in a file of values have no effect."""

import json
import re
from collections.abc import Iterator, Mapping

from .._options.tokens import is_token
from .archive import ChartFile

_PATH = r"[-\w]+(?:\.[-\w]+)+"


def warnings_of_dotted_keys(layer: object, chart: ChartFile, path: tuple[str, ...] = ()) -> Iterator[str]:
    for key, value in layer.items() if isinstance(layer, Mapping) and not is_token(layer) else ():
        if not (isinstance(key, str) and re.fullmatch(_PATH, key) and _is_meant_as_a_path(key, chart, path)):
            yield from warnings_of_dotted_keys(value, chart, (*path, key))
            continue
        steps = [*path, *key.split(".")]
        meant = "".join(f"{{{json.dumps(step)}: " for step in steps) + "..." + "}" * len(steps)
        yield f"Helm reads the key {key!r} in values as one name, and not as a path. You may mean {meant}."


def _is_meant_as_a_path(key: str, chart: ChartFile, path: tuple[str, ...]) -> bool:
    """Below the top level a dotted key is usually meant as it is, as in annotations. The chart's defaults decide."""
    defaults: object = chart.defaults
    for step in path:
        defaults = defaults.get(step) if isinstance(defaults, dict) else None
    known = defaults if isinstance(defaults, dict) else {}
    return key not in known and (not path or isinstance(known.get(key.partition(".")[0]), dict))
