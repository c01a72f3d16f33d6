"""Settings of one Flux controller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ..._kube.resources import Resources
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.mappings import present


@dataclass(frozen=True, kw_only=True)
class Toleration:
    """With no ``value`` it tolerates any; with no ``key``, every taint."""

    key: str | None = None
    value: str | None = None
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = None
    seconds: int | None = None

    def _object(self) -> dict[str, Any]:
        if self.key is not None:
            checks.label_key("a toleration's key", self.key)
        if self.value is not None:
            if self.key is None:
                raise ConfigError("a toleration has a value but no key; add the key.")
            checks.labels("a toleration", {self.key: self.value})
        if self.effect is not None:
            checks.one_of("a toleration's effect", self.effect, ("NoSchedule", "PreferNoSchedule", "NoExecute"))
        if self.seconds is not None:
            checks.integer("a toleration's seconds", self.seconds, 0)
            checks.one_of("the effect of a toleration with seconds", self.effect, ("NoExecute",))
        operator = "Exists" if self.value is None else "Equal"
        return present(
            key=self.key,
            operator=operator,
            value=self.value,
            effect=self.effect,
            tolerationSeconds=self.seconds,
        )


@dataclass(frozen=True, kw_only=True)
class ControllerSettings:
    """Each adds to what Flux sets. All of it is committed to Git, so put no secret here."""

    resources: Resources = field(default_factory=Resources)
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    node_selector: Mapping[str, str] = field(default_factory=dict)
    tolerations: Sequence[Toleration] = ()
    service_account_annotations: Mapping[str, str] = field(default_factory=dict)

    def _check(self) -> None:
        checks.instance("resources", self.resources, Resources)
        checks.sequence("args", self.args)
        checks.string_map("env", self.env, r"[-._A-Za-z][-.\w]*", "a variable name")
        checks.labels("node_selector", self.node_selector)
        checks.sequence("tolerations", self.tolerations, Toleration)
        checks.annotations("service_account_annotations", self.service_account_annotations)
