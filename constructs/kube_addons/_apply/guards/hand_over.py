"""Stops a plan in which an option that hands objects over to the user would delete them instead.

Terraform lets go of a resource only if the stack names it. With ``install_operator=False`` and the like, the add-on
names the objects of its source. This guard notices when those are not the ones that it has applied.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from kube_addons_providers.builtin import TerraformData

from ..._terraform.blocks import Blocks
from ..._terraform.expressions import SELF, fn, literal
from ..._terraform.memory import remembered
from ..._terraform.specs import Block
from ..._terraform.templates import condition


@dataclass
class _Role:
    record: Block
    advice: str
    is_managed: bool = False
    deletable: set[str] = field(default_factory=set)


class HandOvers:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._roles: dict[str, _Role] = {}

    def add(self, role: str, deletable: Iterable[str] | None, advice: str) -> None:
        """Registers a group of objects, such as an operator's, under the name ``role``.

        ``deletable`` has the keys of those that a plan may delete. None means that the user now manages them all.
        """
        if role not in self._roles:
            self._roles[role] = _Role(self._blocks.declare(role, TerraformData()), advice)
        if deletable is not None:
            self._roles[role].is_managed = True
            self._roles[role].deletable.update(deletable)

    def write(self, safe: Collection[str]) -> None:
        """``safe`` has the keys of the objects that the stack declares or lets go of."""
        for role in self._roles.values():
            if role.is_managed:
                role.record.arguments = TerraformData(input=literal(sorted(role.deletable)))
                continue
            # Once the user manages the objects, the record keeps the keys that it had in the deploy before.
            lost = fn.sort(
                fn.setsubtract(SELF.attr("input"), self._blocks.local("safe_objects", literal(sorted(safe))))
            )
            none_lost = condition(
                fn.length(lost).equals(0), "This plan would delete ", fn.join(", ", lost), f". {role.advice}"
            )
            role.record.arguments = remembered(literal([]), only_if=[none_lost])
