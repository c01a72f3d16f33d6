"""Stops a plan or a destroy that meets the objects of another state, as when the kubeconfig names the wrong cluster.

Each object gets two annotations. The first is the same for all. The key of the second belongs to this state alone.
On a refresh the provider lists which of the fields that it applied are still there. With neither annotation, someone
has made the object again by hand. With only the first, another state has deployed it.
"""

from collections.abc import Sequence

from kube_addons_providers.builtin import TerraformData

from ..._terraform.blocks import Blocks, address_of, reference
from ..._terraform.expressions import Expr, For, choose, fn, literal, string, variable
from ..._terraform.memory import NONCE, remembered
from ..._terraform.specs import Block
from ..._terraform.templates import condition

_MANAGED = "kube-addons/managed"
_STATE = "kube-addons/state-"


class OwnerGuard:
    def __init__(self, blocks: Blocks, cluster_path: str) -> None:
        self._blocks, self._cluster_path = blocks, cluster_path
        # The stack's name keeps apart the states of a fleet, which may all be planned in the same second.
        state_id = fn.substr(fn.sha256(string(f"{cluster_path} ", NONCE)), 0, 10)
        self._record = blocks.declare("owner", remembered(state_id))
        self._check = blocks.declare("owner_check", TerraformData())
        self.state_id = reference(self._record).attr("input")
        self.is_new = self.state_id.equals(state_id)
        """Whether this plan gives the state its id: in a first deploy, or to take a cluster over."""
        self._own_key = blocks.local("owner_annotation", string(_STATE, self.state_id))
        self._is_unknown_cluster = self._has_other_states = literal(False)
        self.annotations: Sequence[str | Expr] = (_MANAGED, self._own_key)
        self._watched: list[Block] = []

    def watch(self, applier: Block) -> None:
        """Adds to the check a resource that has the two annotations, but applies none of the app's own objects."""
        self._watched.append(applier)

    def add_evidence(self, *, is_unknown_cluster: Expr, has_other_states: Expr) -> None:
        """Tells the check whether the cluster lacks this state's inventory, and whether it has those of other states.

        A cluster that lacks the inventory counts as rebuilt only if nobody else has deployed to it.
        """
        self._is_unknown_cluster = self._blocks.local("is_unknown_cluster", is_unknown_cluster)
        self._has_other_states = has_other_states

    def is_ours_or_absent(self, live: Expr) -> Expr:
        """Whether this state has applied the live object, or there is none."""
        return live.equals(None) | fn.can(fn.index(fn.keys(live.attr("metadata.annotations")), self._own_key))

    def write(self, appliers: Sequence[Block], deletable: Sequence[Block]) -> None:
        listed = variable("listed")
        has_managed, has_state = (fn.strcontains(listed, f".annotations.{key}") for key in (f"{_MANAGED}=", _STATE))
        # Objects that are still to be made are unknown in the plan, but one foreign object is enough to stop it.
        of_another_state = For(listed, in_=_live_fields([*appliers, *self._watched])).to_list(has_managed & ~has_state)
        by_hand = For(listed, in_=_live_fields(deletable), where=self._is_unknown_cluster).to_list(~has_managed)
        is_in_use = self._is_unknown_cluster & self._has_other_states
        is_foreign = fn.anytrue([fn.anytrue(of_another_state), fn.anytrue(by_hand), is_in_use])
        # With -replace the record's id is unknown, so the check waits until the objects have been applied, and passes.
        is_replaced = reference(self._record).attr("id").equals("")
        is_right = self._blocks.local("is_right_cluster", fn.anytrue([is_replaced, ~is_foreign]))
        problem = (
            f"{self._cluster_path} holds objects that another Terraform state deployed, or someone by hand, in place "
            "of this state's. So it is probably the wrong cluster. Check the kubeconfig, its context, and the backend."
        )
        way_out = string(" To deploy there on purpose, apply once with -replace=", address_of(self._record), ".")
        self._check.arguments = TerraformData(lifecycle={"precondition": [condition(is_right, problem, way_out)]})
        # A destroy skips conditions, but still fails on an error in an expression. `tobool` prints what it is given.
        self._blocks.local("stop_destroy", fn.tobool(choose(is_right, "false", problem)))


def _live_fields(appliers: Sequence[Block]) -> list[Expr]:
    """Returns, for each resource, the provider's list of the fields in the live object and their digests."""
    return [fn.nonsensitive(reference(item).attr("live_manifest_incluster")) for item in appliers]
