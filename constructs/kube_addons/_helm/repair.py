"""The record by which a user has a release upgraded, though nothing of it has changed."""

from .._apply.owner import Owner
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, string
from .._terraform.memory import PLAN_TIME, remembered

REPAIR = "repair"
"""The record's id."""
SINCE = "since "


def last_repair(owner: Owner) -> Expr:
    """Text that changes when the record is replaced."""
    owner.helpers.add(REPAIR)
    return reference(owner.declare(REPAIR, remembered(string(SINCE, PLAN_TIME)))).attr("input")
