"""A plan in, its entries by add-on out."""

from itertools import chain
from typing import Any

from .model import ACTIONS, AddonDiff, StackDiff
from .objects import object_entries, warn_of_cascades
from .others import other_entries
from .plan import Plan
from .releases import release_entries

OTHER = "other resources"


def diff_of(name: str, content: Any) -> StackDiff:
    """``content`` is what ``terraform show -json`` prints."""
    plan = Plan(content)
    new = {change.addon for change in plan.changes if change.id == "ready" and change.actions == ["create"]}
    addons: dict[str | None, AddonDiff] = {}
    for change, entry in chain(release_entries(plan), object_entries(plan), other_entries(plan)):
        addon = addons.setdefault(change.addon, AddonDiff(change.addon or OTHER, change.addon in new - {None}))
        addon.entries.append(entry)
    warn_of_cascades(plan, [entry for addon in addons.values() for entry in addon.entries])
    for addon in addons.values():
        addon.entries.sort(key=lambda entry: ACTIONS.index(entry.action))
    in_order = sorted(addons, key=lambda path: (path is None, path))
    return StackDiff(name, [addons[path] for path in in_order], plan.has_changes)
