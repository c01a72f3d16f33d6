"""Works out which fields change in a release that Flux or Argo CD has, from the values in its file in Git."""

from collections.abc import Collection, Mapping
from typing import Any

import yaml

from ..._objects.hand_over import CHART_FILE, MANAGED_BY
from ..._objects.objects import Object, field_at
from ..live.kubectl import ReadError
from ..live.secrets import secrets_of
from .clusters import Clusters
from .model import Entry
from .plan import Change, Plan
from .release_objects import ReleaseObjects
from .upgrade import NOT_YET_KNOWN, render

Inventory = Mapping[str, str]


def changes_by_engine(
    plan: Plan, inventory: Change, sides: tuple[Inventory, Inventory], clusters: Clusters, new_apis: Collection[str]
) -> list[Entry]:
    """``sides`` has the inventory's data before and after the plan. It is a ReadError if that cannot be done."""
    kubectl, (before, after) = clusters.of(inventory), sides
    namespace, name = after["release"].split("/")

    def rendered(side: str) -> dict[str, Object]:
        files = (getattr(item, side).get("content") or "" for item in plan.changes if _is_its_file(item, inventory))
        found = (text for file in files for item in yaml.safe_load_all(file) if (text := _values_in(item)) is not None)
        if (values := next(found, None)) is None:
            raise ReadError(NOT_YET_KNOWN)
        arguments = {"name": name, "namespace": namespace, "chart": after[CHART_FILE], "values": [values]}
        return render(arguments, None, kubectl, new_apis, clusters.scratch, None).objects

    # The stack has only the new chart. With another one, the live objects stand for what was rendered before.
    old = rendered("before") if before.get(CHART_FILE) == after[CHART_FILE] else {}
    objects = ReleaseObjects(kubectl, None, secrets_of([], None), repair="")
    return list(objects.changed(old, rendered("after"), f"by {after[MANAGED_BY]}"))


def _is_its_file(change: Change, inventory: Change) -> bool:
    return change.addon == inventory.addon and change.role.endswith("_file")


def _values_in(item: Any) -> str | None:
    if field_at(item, "kind") == "HelmRelease":
        return yaml.safe_dump(field_at(item, "spec", "values") or {})
    helm = field_at(item, "spec", "source", "helm")
    return None if helm is None else str(helm.get("values", ""))
