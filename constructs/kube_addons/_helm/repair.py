"""Declares the record that a user replaces to have a release upgraded, though nothing of it has changed."""

from .._apply.owner import Owner
from .._objects.inventory import REPAIR
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, string
from .._terraform.memory import PLAN_TIME, remembered

SINCE = "since "
JUST_NOW = string(SINCE, PLAN_TIME)
"""The record has this text in the plan that makes or replaces it."""


def last_repair(owner: Owner) -> Expr:
    """Returns text that changes when the record is replaced."""
    owner.helpers.add(REPAIR)
    return reference(owner.declare(REPAIR, remembered(JUST_NOW))).attr("input")
