"""Stops a plan that gives a root sync a new name. There would be two, and the old one would go on pruning."""

from collections.abc import Callable, Sequence

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.values import Value

from ..._terraform.blocks import Blocks, address_of
from ..._terraform.expressions import SELF, Expr, fn, literal
from ..._terraform.memory import remembered
from ..._terraform.specs import Block
from ..._terraform.templates import condition

Advice = Callable[[Expr, Expr], Sequence[str | Value]]
"""Such a function returns the commands that retire the root sync with that namespace and name."""


class RootSyncs:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._records: dict[str, Block] = {}
        self._names: dict[str, list[str]] = {}

    def add(self, kind: str, namespace: str, name: str, retire: Advice, *, caveat: str = "") -> Block:
        """Registers a root sync. A plan may add or remove one, but stops if one name takes the place of another."""
        if kind not in self._records:
            self._records[kind] = self._blocks.declare(f"root_{kind}", TerraformData())
        record = self._records[kind]
        names = self._names[kind] = sorted([*self._names.get(kind, ()), f"{namespace}/{name}"])
        gone, new = fn.sort(fn.setsubtract(SELF.attr("input"), names)), fn.setsubtract(names, SELF.attr("input"))
        old = fn.split("/", fn.concat(gone, ["/"]).at(0))
        unchanged = condition(
            fn.length(gone).equals(0),
            *(f"This plan would make the {kind} ", fn.join(", ", new), ", while ", fn.join(", ", gone)),
            " went on applying and pruning. To go ahead, retire the old one:\n  ",
            *retire(old.at(0), old.at(1)),
            *("\nThen apply once with -replace=", address_of(record), f". {caveat}"),
        )
        record.arguments = remembered(literal(names), until_changed=[literal(len(names))], only_if=[unchanged])
        return record
