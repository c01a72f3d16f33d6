"""Carries out an add-on's ``managed_by``: each release and each set of objects goes to the engine, in order."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .._apply.apply import apply
from .._apply.owner import Owner
from .._charts.chart import Chart
from .._charts.release import Release
from .._objects.objects import Object
from .._objects.removal import RemovalPolicy
from .._options.errors import ConfigError
from .._options.kinds import Wait
from .._terraform.specs import Dependencies
from .deliver import name_for
from .engine import Manager, manager_of
from .objects import hand_objects_over, stays_with_terraform

if TYPE_CHECKING:
    from .._helm.deploy import Prepared


def hand_over_to(owner: Owner, managed_by: object, managed_as: str | None) -> "HandOver":
    if owner.removal is RemovalPolicy.DESTROY or owner.orphans:
        raise ConfigError(
            "managed_by goes with RemovalPolicy.RETAIN, under which the workloads stay when the add-on leaves. To "
            "remove them, first deploy the add-on without managed_by."
        )
    return HandOver(owner, manager_of(owner, managed_by), owner.known("managed_as", managed_as) or owner.inner_path)


class HandOver:
    def __init__(self, owner: Owner, manager: Manager, path: str) -> None:
        self._owner, self._manager = owner, manager
        self._subject: Sequence[str] = [path]
        self._count = 0

    def release(self, release: Release, chart: Chart, prepared: "Prepared", argo_values: Mapping[str, Any]) -> None:
        # The prebuilt helm package takes time to load.
        from .release import hand_release_over

        self._subject = [release.namespace, release.name]
        self._count += 1
        hand_release_over(self._owner, self._manager, self._name(), release, chart, prepared, argo_values)

    def objects(
        self, objects: Sequence[Object], *, after: Dependencies, wait: Wait, ignore_fields: Sequence[str]
    ) -> None:
        if ignore_fields:
            raise ConfigError(
                "the engine resets every field that a manifest sets; drop ignore_fields and those fields."
            )
        if not self._owner.enabled:
            apply(self._owner, "apply", objects)
            return
        # An empty set counts too, so that the later ones keep their names when it gets an object.
        self._count += 1
        after = apply(self._owner, "apply", filter(stays_with_terraform, objects), after=after)
        if others := [item for item in objects if not stays_with_terraform(item)]:
            hand_objects_over(self._owner, self._manager, self._name(), others, after=after, wait=wait)

    def _name(self) -> str:
        return name_for(self._owner, *self._subject, *[str(self._count)] * (self._count > 1))
