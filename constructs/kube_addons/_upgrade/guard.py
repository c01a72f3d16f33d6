"""Stops an upgrade in which an object is not found at the address that an earlier release would have given it.

The object may then be at the address of an add-on that has been renamed, where Terraform would delete it. A moved
resource keeps its earlier field manager, and a new one gets ``kube-addons:<id>``. That tells which were found.

In any later plan, one that is not found is simply new. So the guard has to know an earlier release's state:

- Release 0.2.0 had records for each cluster. Two are moved here, and keep their inputs. One of those is replaced once
  all is found, which ends the upgrade.
- Release 0.1.0 had none. Its state is known in the first plan, by the objects that are found. And if none is, by the
  kubectl provider that its resources name, and today's do not. Terraform evaluates the settings of that provider only
  if one of those resources is left.
"""

import os
from collections.abc import Sequence
from dataclasses import replace

from kube_addons_providers.builtin import TerraformData

from .._apply.inventory import Inventory
from .._apply.resource import ObjectResource
from .._helm.repair import SINCE
from .._terraform.blocks import reference
from .._terraform.expressions import SELF, Expr, choose, fn, literal, string
from .._terraform.memory import NONCE, remembered
from .._terraform.model import Draft
from .._terraform.specs import Block
from .._terraform.templates import condition

_UNCHECKED = "KUBE_ADDONS_UPGRADE_UNCHECKED"
_TODAYS = "made by 0.3.0 or later"


class UpgradeGuard:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory, self._provider = inventory, inventory.cluster.provider("kubectl")
        self._first_plan = string(f"{_TODAYS}, in the plan ", NONCE)
        self._origin = inventory.blocks.declare("origin", remembered(self._first_plan))
        self._record = inventory.blocks.declare("upgrade", TerraformData())

    @property
    def earlier_records(self) -> str:
        """Returns the prefix of the addresses that the cluster's records had in release 0.2.0."""
        cluster = self._inventory.cluster
        alias = cluster.blocks.name if cluster.settings is not None else self._provider.alias or "default"
        return f"terraform_data.kube-addons-{alias}_"

    def write(self, draft: Draft, objects: Sequence[ObjectResource], releases: Sequence[tuple[str, Block]]) -> None:
        """Fills in the guard's conditions, and adds the ``moved`` and ``provider`` blocks that the stack needs.

        ``releases`` has the name and the repair record of each Helm release.
        """
        blocks, origin = self._inventory.blocks, reference(self._origin).attr("input")
        if is_unchecked := bool(os.environ.get(_UNCHECKED)):
            objects, releases = (), ()
        objects = [item for item in objects if item.applier.override_of("field_manager") is None]
        new_objects = blocks.local("objects_not_found", fn.compact(list(map(_key_if_new, objects))))
        new_releases = [
            choose(fn.startswith(reference(item).attr("input"), SINCE), name, "") for name, item in releases
        ]
        missing = blocks.local("not_found", fn.compact(fn.concat(new_objects, new_releases)))
        is_complete = fn.length(missing).equals(0)
        is_found_in_part = fn.length(new_objects).above(0) & fn.length(new_objects).differs_from(len(objects))
        conditions = [
            condition(SELF.attr("input").equals(_TODAYS) | is_complete, self._problem(_named(missing))),
            condition(~(origin.equals(self._first_plan) & is_found_in_part), self._problem(_named(new_objects))),
        ]
        # The earlier record had no trigger, so it stays for as long as something is missing.
        record = remembered(literal(_TODAYS), only_if=conditions)
        self._record.arguments = replace(record, triggers_replace=choose(is_complete, True, None))
        draft.move(f"{self.earlier_records}gate", self._record.address)
        draft.move(f"{self.earlier_records}cluster", self._origin.address)
        if self._inventory.cluster.settings is None:
            return
        # `tonumber` prints what it is given.
        stop = fn.tonumber(choose(fn.startswith(origin, _TODAYS), self._problem(literal("an object")), "1"))
        earlier = {
            **self._inventory.provider_settings(),
            "alias": blocks.name,
            **({} if is_unchecked else {"apply_retry_count": stop.to_json()}),
        }
        draft.append(("provider", "kubectl"), earlier)

    def _problem(self, missing: Expr) -> Expr:
        return string(
            f"An earlier version of kube-addons deployed {self._inventory.cluster.blocks.path}, and its state and the ",
            *("app disagree on which add-on has ", missing),
            ". If an add-on had another id or other objects then, this ",
            "plan could delete those. Deploy once with the app as it was, or name that add-on in moved_from=. If an ",
            f"object is really new or gone, synthesize once with {_UNCHECKED}=1, and check with `kube-addons diff` ",
            "that nothing is deleted.",
        )


def _key_if_new(item: ObjectResource) -> Expr:
    return choose(fn.strcontains(reference(item.applier).attr("field_manager"), "kube-addons:"), item.key, "")


def _named(missing: Expr) -> Expr:
    first = fn.join(", ", fn.slice(missing, 0, fn.min(fn.length(missing), 3)))
    return string(first, choose(fn.length(missing).above(3), " and more", ""))
