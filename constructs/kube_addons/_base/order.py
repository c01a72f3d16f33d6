"""Orders the add-ons of a cluster: by their ``depends_on``, by what their objects need, and by their stage."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, get_args

from kube_addons_providers.framework import Construct

from .._apply.owner import Owner
from .._options.errors import ConfigError
from .._terraform.dependencies import DependsOn, names, read_by
from .._terraform.model import Draft

Stage = Literal["network", "load-balancing", "admission", "capacity", "default"]
"""An add-on waits for those of each earlier stage, unless one of them has to wait for it."""

_STAGES = get_args(Stage)
_NO_POD_WAITS_FOR = "monitoring.coreos.com/"


@dataclass(eq=False)
class Place:
    """One add-on's place in the order of its stack."""

    owner: Owner
    stage: Stage
    named: list[str]
    """The paths of the constructs in its ``depends_on``."""
    required: dict["Place", str] = field(default_factory=dict)
    """By the add-on that it needs, the option that does."""

    def reason_to_wait_for(self, other: "Place") -> str | None:
        """Why this add-on cannot work unless the other one comes first."""
        if other is self:
            return None
        groups = tuple(f"{path}/" for path in self.named if not self.owner.path.startswith(f"{path}/"))
        if other.owner.path in self.named or other.owner.path.startswith(groups):
            return "by its depends_on"
        if other in self.required:
            return f"for {self.required[other]}"
        kinds = self._of_other(self.owner.kinds.used, other)
        return f"for the CRD of {min(kinds)}" if kinds and self.is_beside(other) else None

    def kinds_for_chart(self, other: "Place") -> set[str]:
        """Returns the kinds that this add-on's chart uses, and whose CRDs the other one has."""
        return self._of_other(self.owner.kinds.used_by_chart, other)

    def needs_controller_of(self, other: "Place") -> bool:
        """Whether the chart's Pods may wait for what the other's controller makes, such as a certificate."""
        kinds = self.kinds_for_chart(other)
        return self.stage != "network" and not all(kind.startswith(_NO_POD_WAITS_FOR) for kind in kinds)

    def is_better_after(self, other: "Place") -> bool:
        own = self.owner.kinds
        return bool(self.kinds_for_chart(other) or (own.wanted_classes - own.classes) & other.owner.kinds.classes)

    def _of_other(self, kinds: set[str], other: "Place") -> set[str]:
        return (kinds - self.owner.kinds.defined.keys()) & other.owner.kinds.defined.keys()

    def is_named_in(self, text: str) -> bool:
        blocks = self.owner.written.values()
        return f"local.{self.owner.name}_" in text or any(names(text, block.address) for block in blocks)

    def is_beside(self, other: "Place") -> bool:
        return other.owner.inventory is self.owner.inventory and self.owner.enabled and other.owner.enabled


class Order:
    """The order of the add-ons of one stack."""

    def __init__(self) -> None:
        self._places: list[Place] = []

    def add(self, owner: Owner, stage: Stage, depends_on: DependsOn) -> Place:
        new = Place(owner, stage, [item.node.path for item in depends_on if isinstance(item, Construct)])
        self._places.append(new)
        self.refuse_circle(new)
        return new

    def require(self, own: Place, kind: type[Construct], option: str) -> Construct | None:
        """A disabled add-on counts too: it says that someone else provides what it would."""
        alike = (other for other in self._places if isinstance(other.owner.construct, kind))
        found = next((other for other in alike if other.owner.inventory is own.owner.inventory), None)
        if found is not None:
            own.required[found] = option.rstrip(",")
            self.refuse_circle(own)
        elif own.owner.enabled:
            raise ConfigError(
                f"{option} needs {kind.__name__}. Declare a {kind.__name__} on this cluster before this add-on, with "
                "enabled=False if the cluster has one already."
            )
        return None if found is None else found.owner.construct

    def refuse_circle(self, changed: Place) -> None:
        """Call it whenever an add-on has gained something that others need, or that it needs of them."""
        waiting = [other for other in self._places if other.reason_to_wait_for(changed)]
        paths = _paths_from(changed, self._needed_by) if waiting else {}
        for last in (other for other in waiting if other in paths):
            steps = zip(paths[last], [*paths[last][1:], changed], strict=True)
            said = [
                f"{one.owner.inner_path} waits for {other.owner.inner_path} {one.reason_to_wait_for(other)}"
                for one, other in steps
            ]
            raise ConfigError(
                f"these add-ons wait for each other in a circle: {'; '.join(said)}. Drop a depends_on, or move the "
                "objects that need a CRD to a Manifests of their own."
            )

    def _needed_by(self, place: Place) -> list[Place]:
        return [other for other in self._places if place.reason_to_wait_for(other)]

    def finish(self, draft: Draft) -> None:
        earlier = self._earlier()
        for place in self._places:
            place.owner.implied.members = [other.owner.end for other in earlier[place]]
            for other in (other for other in self._places if other not in earlier[place] and place.is_beside(other)):
                # The other add-on waits for this one. So its CRDs go ahead, and this one waits for those alone.
                for kind in sorted(place.kinds_for_chart(other)):
                    if crd := other.owner.objects.get(other.owner.kinds.defined[kind]):
                        crd.start_with(other.owner.inventory.first_steps)
                        place.owner.implied.members += crd.elements

    def _earlier(self) -> dict[Place, list[Place]]:
        """Returns the add-ons that each one waits for. Of the waits that are not needs, none may close a circle."""
        earlier = {place: self._needed_by(place) for place in self._places}

        @cache
        def read_from(place: Place) -> list[Place]:
            """The add-on may read another's resource, or one of the user's that waits for another add-on."""
            text = read_by(place.owner, place.owner.depends_on)
            return [other for other in self._places if other is not place and other.is_named_in(text)]

        def wait_if(is_wanted: Callable[[Place, Place], bool]) -> None:
            for first in sorted(self._places, key=_rank):
                later = [other for other in self._places if other.is_beside(first) and is_wanted(other, first)]
                ahead = _paths_from(first, lambda one: [*earlier[one], *read_from(one)]) if later else {}
                for other in (other for other in later if other not in ahead and first not in earlier[other]):
                    earlier[other].append(first)

        wait_if(Place.needs_controller_of)
        wait_if(lambda later, first: _rank(later) > _rank(first))
        wait_if(Place.is_better_after)
        return earlier


def _rank(place: Place) -> int:
    return _STAGES.index(place.stage)


def _paths_from(start: Place, neighbours: Callable[[Place], Iterable[Place]]) -> dict[Place, list[Place]]:
    """For each place that can be reached, a shortest way there."""
    paths, waiting = {start: [start]}, [start]
    for place in waiting:
        for other in neighbours(place):
            if other not in paths:
                paths[other] = [*paths[place], other]
                waiting.append(other)
    return paths
