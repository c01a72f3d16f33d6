"""The taints that a Pod tolerates."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import AnyText, LabelKey
from .._options.mappings import present


@dataclass(frozen=True, kw_only=True)
class Toleration:
    """A taint that a Pod tolerates.

    Example::

        Toleration(key="pool", value="system", effect="NoSchedule")

    Args:
        key: The taint's key. With none, the Pod tolerates every taint.
        value: The taint's value. With none, it tolerates any.
        effect: The taint's effect. With none, it tolerates any.
        seconds: How long the Pod stays on a node with a ``NoExecute`` taint.
    """

    key: LabelKey | None = None
    value: AnyText | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    seconds: int | None = None

    def _check_together(self) -> None:
        if self.value is not None:
            if self.key is None:
                raise ConfigError("it has a value but no key; add the key.")
            checks.labels("its value", {self.key: self.value})
        if self.seconds is not None:
            checks.one_of("the effect of one with seconds", self.effect, ("NoExecute",))


AnyToleration = Toleration | Mapping[Literal["key", "operator", "value", "effect", "tolerationSeconds"], Any]
"""A dict is as Kubernetes has it."""


def toleration_object(toleration: AnyToleration) -> dict[str, Any]:
    if not isinstance(toleration, Toleration):
        return {str(name): value for name, value in toleration.items()}
    operator = "Exists" if toleration.value is None else "Equal"
    return present(
        key=toleration.key,
        operator=operator,
        value=toleration.value,
        effect=toleration.effect,
        tolerationSeconds=toleration.seconds,
    )
