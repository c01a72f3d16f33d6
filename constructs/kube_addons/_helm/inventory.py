"""A release's inventory: a ConfigMap in which a deploy writes down what it tries, and then what it has done.

A plan cannot read its own state, nor unpack Helm's Secrets, but it can read this. So the guards know whose release it
is, which objects Helm holds, and which revision was the last good one. All inventories lie in one namespace, where a
plan also finds those of releases that have left the app.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubectl import Manifest

from .._apply.inventory_maps import inventory_map
from .._apply.owner import Owner
from .._objects.inventory import ATTEMPT, LABEL, RESULT, inventory_name
from .._options.mappings import present
from .._terraform.expressions import Expr, Operand, fn
from .._terraform.specs import Block, Dependencies
from .release import Release


@dataclass(frozen=True)
class Written:
    """The data of an inventory as the cluster has it, which is empty if this state has written none."""

    data: Expr

    def text(self, name: str) -> Expr:
        return fn.lookup(self.data, name, "")

    def number(self, name: str) -> Expr:
        return fn.tonumber(fn.lookup(self.data, name, "0"))

    def keys(self, *names: str) -> Expr:
        return fn.distinct(fn.compact(fn.split("\n", fn.join("\n", [self.text(name) for name in names]))))

    @property
    def deletable(self) -> Expr:
        """The keys of all that Helm may hold and would delete. After a failure that is more than the chart has."""
        return self.keys("objects", "deployed_objects")


def write_attempt(owner: Owner, release: Release, data: Mapping[str, Operand], after: Dependencies) -> Block:
    """It comes before the release, and deletes the ConfigMap after it. Its annotations tell the wrong cluster."""
    guard, written = owner.inventory.ownership, {"release": release.id, "removal": owner.removal.value, **data}
    written |= present(orphans="true" if owner.orphans else None, retains=owner.retains or None)
    arguments = replace(_part(owner, release, ATTEMPT, written, guard.annotations), apply_only=False)
    element = owner.declare_helper(ATTEMPT, arguments, [*owner.start, *after])
    if owner.enabled:
        guard.watch(element)
    return element


def write_result(
    owner: Owner, release: Release, data: Mapping[str, Operand], after: Dependencies, *, only_if: Condition
) -> Block:
    arguments = replace(_part(owner, release, RESULT, data, ()), lifecycle={"precondition": [only_if]})
    return owner.declare_helper(RESULT, arguments, after)


def _part(
    owner: Owner, release: Release, id: str, data: Mapping[str, Operand], annotations: Sequence[str | Expr]
) -> Manifest:
    name, held = inventory_name(release.namespace, release.name), owner.local(f"{id}_data", fn.tomap(data))
    return inventory_map(owner, name, held, label=LABEL, part=id, annotations=annotations)
