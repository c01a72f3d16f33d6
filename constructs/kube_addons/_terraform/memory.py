"""Values that Terraform keeps from an earlier deploy.

A configuration cannot read its own state. But a ``terraform_data`` that ignores changes to its input keeps the first
one, and a plan knows it. The code calls such a resource a record.
"""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition, Lifecycle
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.values import Value

from .expressions import Expr, fn

PLAN_TIME = fn.plantimestamp()
NONCE = fn.substr(fn.sha256(PLAN_TIME), 0, 10)
"""This value is new in each plan. It comes from the time, since Terraform's random values are unknown in a plan."""


def remembered(
    value: Value,
    *,
    for_each: Expr | None = None,
    until_changed: Sequence[Value] | None = None,
    only_if: Sequence[Condition] = (),
) -> TerraformData:
    """Returns the arguments of a record, whose ``input`` stays the first value that it was given.

    ``terraform apply -replace`` or a change of ``until_changed`` renews it. The conditions in ``only_if`` can read that
    first value as ``self.input``.
    """
    lifecycle: Lifecycle = {"ignore_changes": ["input"]}
    if only_if:
        lifecycle["postcondition"] = list(only_if)
    return TerraformData(for_each=for_each, input=value, triggers_replace=until_changed, lifecycle=lifecycle)
