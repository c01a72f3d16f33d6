"""Makes a condition of a list of findings."""

from kube_addons_providers.arguments import Condition

from ..._apply.owner import Owner
from ..._terraform.expressions import Expr, fn
from ..._terraform.templates import condition


def none_found(owner: Owner, id: str, findings: Expr, *advice: str, before: str = "") -> Condition:
    """Returns a condition that the list is empty. Its message has each finding on a line, and then the advice."""
    found = owner.inventory.blocks.local(id, findings)
    return condition(fn.length(found).equals(0), before, fn.join("\n", found), "\n" * bool(advice), *advice)
