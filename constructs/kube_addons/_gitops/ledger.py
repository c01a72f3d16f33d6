"""Writes into the state's inventory which objects are handed over, so that a later plan knows it.

An add-on that has dropped ``managed_by`` no longer knows that it had one. So the cluster's Flux or ArgoCd keeps this
list, which is called the ledger.
"""

from dataclasses import replace

from kube_addons_providers.arguments import Condition

from .._apply.helpers import bare, manifest
from .._apply.other_states import OtherStates
from .._apply.owner import Owner
from .._objects.identity import SHAREABLE_STAGES
from .._objects.removal import REMOVAL_ANNOTATION
from .._terraform.expressions import EACH_VALUE, Expr, For, fn, string, variable
from .._terraform.model import Draft
from .._terraform.specs import Group
from .._terraform.templates import condition, template

_LINE, _ROW = variable("line"), variable("row")
_HOLDER, _MANAGER, _FATE, _KEY = (_ROW.at(index) for index in range(4))


def ledger_of(owner: Owner) -> "Ledger | None":
    """Returns the cluster's ledger, or None if the stack has no provider that can read the cluster."""
    states = owner.inventory.parts.find(OtherStates)
    return None if states is None else owner.inventory.parts.of(Ledger, owner, states)


class Ledger:
    def __init__(self, owner: Owner, states: OtherStates) -> None:
        self._inventory, blocks = owner.inventory, owner.inventory.blocks
        self._rows: list[tuple[str, str, str, str]] = []
        self._appliers = Group()
        data = states.own_data(owner)

        def rows_of(name: str) -> Expr:
            lines = owner.inventory.connection.if_reached(fn.compact(fn.split("\n", fn.lookup(data, name, ""))))
            return For(_LINE, in_=lines).to_list(fn.split("\t", _LINE))

        before = rows_of("handed_over")
        applied = blocks.planned("applied_objects")
        returned = For(_ROW, in_=fn.concat(rows_of("returned"), before), where=fn.can(applied.at(_KEY)))
        lines = blocks.local("returned", fn.distinct(returned.to_list(string("-\t", _MANAGER, "\t-\t", _KEY))))
        states.data |= {"handed_over": blocks.planned("handed_over"), "returned": fn.join("\n", lines)}
        states.checks.members.append(blocks.stop_unless("hand_over_check", [self._none_pruned_on_its_way(before)]))
        if owner.enabled:
            self._take_fields_back(lines, applied)

    def add(self, holder: str, field_manager: str, key: str, *, is_pruned: bool) -> None:
        """Lists an object as handed over. ``holder`` names the Application or Kustomization that applies it."""
        self._rows.append((holder, field_manager, "pruned" if is_pruned else "kept", key))

    def finish(self, draft: Draft) -> None:
        blocks, objects = self._inventory.blocks, self._inventory.objects
        holders = {key: holder for holder, *_, key in self._rows}
        # These are the objects that Terraform applies and could have handed over, each with only its name.
        applied = (item for key, item in objects.items() if item.stage not in SHAREABLE_STAGES and key not in holders)
        blocks.local("applied_objects", {template(item.key): fn.jsonencode(bare(item.object)) for item in applied})
        blocks.data("holders", dict.fromkeys(objects, "") | holders if holders else {})
        blocks.data("handed_over", "\n".join(sorted(map("\t".join, self._rows))))
        self._appliers.members = [item.applier for item in objects.values()]

    def _take_fields_back(self, lines: Expr, applied: Expr) -> None:
        """Has the engine's field manager give up its fields of each object that has come back to Terraform.

        A field is removed only when no manager owns it. An apply with no fields in the engine's name frees them all.
        """
        inventory = self._inventory
        helper = manifest(applied.at(EACH_VALUE.at(3)), "-")
        inventory.blocks.declare(
            "returned",
            replace(
                helper,
                for_each=For(_LINE, in_=lines).to_map(fn.replace(_LINE, "/-?\t-?/", " "), fn.split("\t", _LINE)),
                field_manager=EACH_VALUE.at(1),
            ),
            provider=inventory.cluster.provider("kubectl"),
            depends_on=[self._appliers],
        )

    def _none_pruned_on_its_way(self, before: Expr) -> Condition:
        now = self._inventory.blocks.planned("holders")
        moves = fn.lookup(now, _KEY, _HOLDER).differs_from(_HOLDER) & fn.contains(fn.values(now), _HOLDER)
        found = For(_ROW, in_=before, where=_FATE.equals("pruned") & moves).to_list(string(_KEY, " from ", _HOLDER))
        listed = self._inventory.blocks.local("pruned_on_their_way", found)
        return condition(
            fn.length(listed).equals(0),
            *("This plan moves ", fn.join(", ", listed), " to another add-on, and it would be pruned on its way. "),
            f"First deploy it where it is, annotated {REMOVAL_ANNOTATION}: retain.",
        )
