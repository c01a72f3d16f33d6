"""Which add-ons of a cluster come before which: by their ``depends_on``, by what they need, and by their stage."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, get_args

from kube_addons_providers.framework import Construct

from .._apply.owner import Owner
from .._options.errors import ConfigError
from .._terraform.dependencies import DependsOn, read_by_users_blocks
from .._terraform.model import Draft

Stage = Literal["network", "load-balancing", "admission", "capacity", "default"]
"""An add-on waits for those of each earlier stage, unless one of them has to wait for it."""

_STAGES = get_args(Stage)


@dataclass(eq=False)
class Place:
    """One add-on's place in the order of its stack."""

    owner: Owner
    stage: Stage
    depends_on: DependsOn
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
        kinds = (self.owner.kinds_used - self.owner.kinds_defined) & other.owner.kinds_defined
        return f"for the CRD of {min(kinds)}" if kinds and self.is_beside(other) else None

    def is_beside(self, other: "Place") -> bool:
        return other.owner.inventory is self.owner.inventory and self.owner.enabled and other.owner.enabled


class Order:
    """The order of the add-ons of one stack."""

    def __init__(self) -> None:
        self._places: list[Place] = []

    def add(self, owner: Owner, stage: Stage, depends_on: DependsOn) -> Place:
        new = Place(owner, stage, depends_on, [item.node.path for item in depends_on if isinstance(item, Construct)])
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
        for place, earlier in self._with_stages().items():
            place.owner.implied.members = [other.owner.end for other in earlier]

    def _with_stages(self) -> dict[Place, list[Place]]:
        earlier = {place: self._needed_by(place) for place in self._places}

        def before(place: Place) -> Iterator[Place]:
            yield from earlier[place]
            # The add-on may depend on a resource of the user's that depends on another add-on.
            read = read_by_users_blocks(place.owner.model, place.depends_on)
            yield from (other for other in self._places if any(f"local.{other.owner.name}_" in text for text in read))

        for first in sorted(self._places, key=_rank):
            later = [other for other in self._places if _rank(other) > _rank(first) and other.is_beside(first)]
            needed = _paths_from(first, before) if later else {}
            for other in (other for other in later if other not in needed):
                earlier[other].append(first)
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
