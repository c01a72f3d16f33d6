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
"""A value of this plan's own. Terraform's random values are unknown until the apply, so it comes from the time."""


def remembered(
    value: Value,
    *,
    for_each: Expr | None = None,
    until_changed: Sequence[Value] | None = None,
    only_if: Sequence[Condition] = (),
) -> TerraformData:
    """``self.input`` is the first value. ``terraform apply -replace`` or a change of ``until_changed`` renews it."""
    lifecycle: Lifecycle = {"ignore_changes": ["input"]}
    if only_if:
        lifecycle["postcondition"] = list(only_if)
    return TerraformData(for_each=for_each, input=value, triggers_replace=until_changed, lifecycle=lifecycle)
