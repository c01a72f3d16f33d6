"""The taints that a Pod tolerates."""

from dataclasses import dataclass
from typing import Any, Literal

from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import present


@dataclass(frozen=True, kw_only=True)
class Toleration:
    """With no ``value`` it tolerates any; with no ``key``, every taint."""

    key: str | None = None
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    seconds: int | None = None


def toleration_object(toleration: Toleration) -> dict[str, Any]:
    if toleration.key is not None:
        checks.label_key("a toleration's key", toleration.key)
    if toleration.value is not None:
        if toleration.key is None:
            raise ConfigError("a toleration has a value but no key; add the key.")
        checks.labels("a toleration", {toleration.key: toleration.value})
    if toleration.effect is not None:
        checks.one_of("a toleration's effect", toleration.effect, ("NoSchedule", "PreferNoSchedule", "NoExecute"))
    if toleration.seconds is not None:
        checks.integer("a toleration's seconds", toleration.seconds, 0)
        checks.one_of("the effect of a toleration with seconds", toleration.effect, ("NoExecute",))
    operator = "Exists" if toleration.value is None else "Equal"
    return present(
        key=toleration.key,
        operator=operator,
        value=toleration.value,
        effect=toleration.effect,
        tolerationSeconds=toleration.seconds,
    )
