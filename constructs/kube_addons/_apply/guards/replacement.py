"""Stops a plan that would delete an object which the app still declares, and make it again.

Terraform does that to a tainted resource, and a Ctrl-C can leave one. A first record is replaced along with any such
resource. A second keeps the first one's earlier value, and so notices.
"""

from collections.abc import Sequence
from dataclasses import replace

from kube_addons_providers.arguments import Lifecycle
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.values import Value

from ..._terraform.blocks import Blocks, address_of, bare_reference, reference
from ..._terraform.expressions import SELF, fn, literal
from ..._terraform.memory import NONCE, remembered
from ..._terraform.specs import Block
from ..._terraform.templates import condition, template
from .connection import ConnectionGuard


class ReplacementGuard:
    def __init__(self, blocks: Blocks, cluster_path: str, connection: ConnectionGuard) -> None:
        self._last = blocks.declare("last_replacement", TerraformData())
        check, last = blocks.declare("replacement_check", TerraformData()), reference(self._last).attr("input")
        none_replaced = condition(
            SELF.attr("input").equals(last),
            f"This plan would delete an object of {cluster_path} and make it again. If the plan says that its ",
            "resource is tainted, run `terraform untaint` on that address. To go ahead on purpose, add -replace=",
            *(address_of(check), "."),
        )
        check.arguments = remembered(last, only_if=[none_replaced])
        # Both records come after every object, so an interrupted first deploy has made neither. An import then puts
        # them in the state, so that the next plan is checked too.
        for record in (self._last, check):
            blocks.adopt(
                record, template("interrupted"), None, for_each=fn.toset(connection.if_reached(literal(["once"])))
            )

    def write(self, deleters: Sequence[Block]) -> None:
        """Has the first record replaced whenever one of these resources is, which is when its id changes."""
        ids: list[Value] = [template(bare_reference(item), ".id") for item in deleters]
        lifecycle: Lifecycle = {"ignore_changes": ["input"], "replace_triggered_by": ids}
        self._last.arguments = replace(remembered(NONCE), lifecycle=lifecycle)
