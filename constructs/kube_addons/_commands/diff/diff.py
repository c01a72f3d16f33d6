"""A plan in, its entries by add-on out."""

from itertools import chain
from typing import Any

from .model import ACTIONS, DROPPED, AddonDiff, StackDiff
from .objects import object_entries, warn_of_cascades
from .others import other_entries
from .plan import Plan
from .releases import release_entries

OTHER = "other resources"


def diff_of(name: str, content: Any) -> StackDiff:
    """``content`` is what ``terraform show -json`` prints."""
    plan = Plan(content)
    old = {change.addon for change in plan.changes if change.before}
    addons: dict[str, AddonDiff] = {}
    for change, entry in chain(release_entries(plan), object_entries(plan), other_entries(plan)):
        path = change.addon or (DROPPED if change.is_own else OTHER)
        addons.setdefault(path, AddonDiff(path, change.addon not in {*old, None})).entries.append(entry)
    warn_of_cascades(plan, [entry for addon in addons.values() for entry in addon.entries])
    for addon in addons.values():
        addon.entries.sort(key=lambda entry: ACTIONS.index(entry.action))
    in_order = sorted(addons, key=lambda path: (path in (DROPPED, OTHER), path))
    return StackDiff(name, [addons[path] for path in in_order], plan.has_changes)
