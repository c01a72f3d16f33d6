"""Helm releases: the chart's version, the values, and the objects that come and go."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from typing import Any

from ..._options.mappings import merged
from .fields import Path, Secrecy, add_fields, parsed
from .model import HIDDEN, UNKNOWN, Action, Entry, Field
from .objects import split_key
from .plan import Change, Plan, is_marked

_KIND = "Helm release"
_SETTINGS = ("version", "chart", "repository")
_LOCKED_CHART = re.compile(r"^assets/kube-addons-chart-.*/(?P<name>.+?)-v?\d+\.\d+\.\d+.*\.tgz$")
_SINGLE_VALUES = ("set", "set_list", "set_sensitive")


def release_entries(plan: Plan) -> Iterator[tuple[Change, Entry]]:
    inventories = {change.subject: change for change in plan.changes if change.role == "objects"}
    for change in plan.changes:
        if change.type != "helm_release" or change.is_no_op or change.role == "writer":
            continue
        release, inventory = _release(change, plan.sensitive_keys), inventories.get(change.subject)
        yield change, release
        if change.actions == ["forget"]:
            continue
        if inventory and not inventory.is_unknown("input") and (inventory.before or not change.before):
            yield from ((change, entry) for entry in _objects(change, inventory))
        elif change.before and change.actions != ["no-op"]:
            release.warnings.append("This plan does not show which of its objects Helm deletes.")


def _release(change: Change, keys: Collection[str]) -> Entry:
    known = change.before or change.after
    name = "/".join(_shown(change, known, attribute) for attribute in ("namespace", "name"))
    if change.leaves or "delete" in change.actions:
        action: Action = "kept" if change.actions == ["forget"] else "deleted"
        return Entry(action, _KIND, name, ["and installed again"] * (not change.leaves))
    if not change.before:
        return Entry(
            "created", _KIND, name, [" ".join(_shown(change, known, attribute) for attribute in ("chart", "version"))]
        )
    entry = Entry("changed", _KIND, name)
    for attribute in _SETTINGS:
        if change.before.get(attribute) != change.after.get(attribute):
            old, new = (_shown(change, side, attribute) for side in (change.before, change.after))
            if old != new or change.is_sensitive(attribute):
                entry.fields.append(Field(attribute, old, new))
            elif not entry.fields:
                entry.notes.append("the same version has other content")
    _add_values(entry, change, keys)
    entry.fields += [
        Field(attribute, HIDDEN, HIDDEN)
        for attribute in _SINGLE_VALUES
        if change.before.get(attribute) != change.after.get(attribute)
    ]
    if not (entry.fields or entry.lines or entry.notes):
        entry.notes.append("moved" if change.actions == ["no-op"] else "upgraded with the same version and values")
    return entry


def _shown(change: Change, side: Mapping[str, Any], attribute: str) -> str:
    if change.is_sensitive(attribute):
        return HIDDEN
    if side is change.after and change.is_unknown(attribute):
        return UNKNOWN
    return _LOCKED_CHART.sub(r"\g<name>", str(side.get(attribute) or "-"))


def _add_values(entry: Entry, change: Change, keys: Collection[str]) -> None:
    if change.is_unknown("values"):
        entry.fields.append(Field("values", None, UNKNOWN))
        return
    sides: list[dict[str, Any]] = []
    sensitive: list[dict[str, Any]] = []
    for side, kind in ((change.before, "before_sensitive"), (change.after, "after_sensitive")):
        layers = [
            {"values": layer} if isinstance(layer := parsed(text), dict) else {} for text in side.get("values") or []
        ]
        marks = change.marks(kind, "values")
        sensitive += [
            layer for index, layer in enumerate(layers) if is_marked(marks[index] if isinstance(marks, list) else marks)
        ]
        sides.append(reduce(merged, layers, dict[str, Any]()))
    add_fields(entry, sides[0], sides[1], Secrecy(lambda path: any(_sets(layer, path) for layer in sensitive), keys))


def _sets(layer: Any, path: Path) -> bool:
    """Whether the layer has a value at the path or above it. Helm merges only maps."""
    for key in path:
        if not isinstance(layer, dict):
            return True
        if key not in layer:
            return False
        layer = layer[key]
    return True


def _objects(release: Change, inventory: Change) -> Iterator[Entry]:
    """The inventory says by each object's key whether Helm leaves it in place."""
    old, new = (side.get("input") or {} for side in (inventory.before, inventory.after))
    is_uninstalled = "delete" in release.actions
    for key in old if is_uninstalled else (key for key in old if key not in new):
        if not (old[key] and key in new):
            yield Entry(
                "kept" if old[key] else "deleted",
                *split_key(key),
                ["of the release", *["and made again"] * (key in new)],
            )
    for key in (key for key in new if key not in old):
        yield Entry("created", *split_key(key), ["of the release"])
