"""Values that Terraform keeps from an earlier deploy.

A configuration cannot read its own state. But a ``terraform_data`` that ignores changes to its input keeps the first
one, and a plan knows it. Whether that input holds this plan's time tells a new record from an old one.
That time counts whole seconds, so a plan in the same second as the one that made a record takes it for new.
"""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition, Lifecycle
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.values import Value

from .expressions import Expr, fn

NOW = fn.plantimestamp()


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


def is_new(time: Expr) -> Expr:
    """Whether a remembered ``NOW`` is this plan's own."""
    return time.equals(NOW)
