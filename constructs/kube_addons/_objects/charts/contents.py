"""What a release holds, as two renderings of its chart show."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..identity import BUILT_IN_GROUPS, CRD_KEY, JOB_KEY
from ..objects import Object
from .objects import ChartObject
from .ports import ports_of
from .template import Rendering

# Kubernetes tells the items of a list apart by these fields.
_NAMING_FIELD = re.compile(r"kind|name|namespace|\w*[pP]ort|\w+Path|ip|topologyKey")


@dataclass(frozen=True, eq=False, repr=False)
class Contents:
    """Compares two renderings. The second has other placeholders, another revision and other random values.

    What differs between the two is unsteady: the release will have something like it, but not the same. No stack and no
    inventory names an unsteady object, since the plan would then never be empty.
    """

    first: Rendering
    second: Rendering

    @cached_property
    def _again(self) -> dict[str, ChartObject]:
        return {item.key: item for item in self.second.objects}

    @cached_property
    def steady(self) -> list[ChartObject]:
        """The objects whose names are steady, hooks included."""
        return [item for item in self.first.objects if self.has_steady_name(item)]

    @cached_property
    def held(self) -> dict[str, ChartObject]:
        """The objects that an inventory lists. A Job is left out, since its name often holds the time."""
        return {item.key: item for item in self.steady if not item.is_hook and not item.key.startswith(JOB_KEY)}

    @property
    def every(self) -> list[ChartObject]:
        """All that the release may ever hold: the first rendering, and one object for each key of only the second."""
        keys = {item.key for item in self.first.objects}
        return [*self.first.objects, *(item for key, item in self._again.items() if key not in keys)]

    def has_steady_name(self, item: ChartObject) -> bool:
        return item.key in self._again and not (item.is_hook and item.key.startswith(JOB_KEY))

    def has_steady_text(self, item: ChartObject) -> bool:
        return item.key in self._again and self._again[item.key].written == item.written

    def with_steady_ports(self) -> dict[str, Object]:
        """Returns the held objects by key, but for those that have a placeholder among their ports."""
        held = ((key, item.written) for key, item in self.held.items())
        return {key: item for key, item in held if ports_of(item) == ports_of(self._again[key].written)}

    @cached_property
    def outline(self) -> str:
        """A digest of what an upgrade cannot take back from a failed one.

        Helm puts each value of a built-in kind right, so the digest covers only which fields those have. It covers all
        of a custom resource.
        """
        outlines = [
            _outline(item.written, self._again[item.key].written, keeps_values=not _is_built_in(item))
            for item in self.steady
            if not item.is_hook
        ]
        return hashlib.sha256(json.dumps(outlines, sort_keys=True).encode()).hexdigest()[:10]

    def crds(self) -> Iterator[ChartObject]:
        return (item for item in self.first.objects if item.key.startswith(CRD_KEY))


def _is_built_in(item: ChartObject) -> bool:
    return bool(re.match(f"(?:{BUILT_IN_GROUPS})/", item.key))


def _outline(value: Any, again: Any, *, keeps_values: bool, name: str = "") -> Any:
    if isinstance(value, Mapping) and isinstance(again, Mapping):
        shared = (key for key in value if key in again)
        return {key: _outline(value[key], again[key], keeps_values=keeps_values, name=key) for key in shared}
    if isinstance(value, list) and isinstance(again, list):
        return [_outline(*both, keeps_values=keeps_values, name=name) for both in zip(value, again, strict=False)]
    return value if value == again and (keeps_values or _NAMING_FIELD.fullmatch(name)) else None
