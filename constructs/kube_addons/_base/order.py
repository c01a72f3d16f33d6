"""Which add-ons of a cluster come before which, by their ``depends_on``."""

from dataclasses import dataclass
from functools import cache
from weakref import WeakKeyDictionary

from kube_addons_providers.elements import LateBlocks
from kube_addons_providers.framework import Construct, TerraformStack

from .._apply.owner import Owner
from .._options.errors import ConfigError
from .._terraform.dependencies import DependsOn


@dataclass(frozen=True, eq=False)
class Place:
    """One add-on's place in the order of its stack."""

    owner: Owner
    named: list[str]
    """The paths of the constructs in its ``depends_on``."""

    def neighbours(self) -> list["Place"]:
        return [other for other in _places[self.owner.stack] if other.owner.cluster is self.owner.cluster]

    def earlier(self) -> set["Place"]:
        found: set[Place] = set()
        waiting = [self]
        while waiting:
            new = set(filter(waiting.pop().names, _places[self.owner.stack])) - found
            found |= new
            waiting += new
        return found

    def names(self, other: "Place") -> bool:
        groups = [f"{path}/" for path in self.named if not self.owner.path.startswith(f"{path}/")]
        return other.owner.path in self.named or other.owner.path.startswith(tuple(groups))


_places: WeakKeyDictionary[TerraformStack, list[Place]] = WeakKeyDictionary()


def place(owner: Owner, depends_on: DependsOn) -> Place:
    new = Place(owner, [item.node.path for item in depends_on if isinstance(item, Construct)])
    _places.setdefault(owner.stack, []).append(new)
    return new


def require(own: Place, kind: type, reason: str) -> None:
    """A disabled add-on counts too: it says that someone else provides what it would."""
    candidates = [other for other in own.neighbours() if isinstance(other.owner.construct, kind)]
    if own.owner.enabled and not own.earlier().intersection(candidates):
        name = kind.__name__
        add = f"add a {name} to the cluster, with enabled=False if it has one already, and name that in depends_on"
        fix = f"add {candidates[0].owner.path} to depends_on" if candidates else add
        raise ConfigError(f"{reason} needs {name} first; {fix}.")


def warn_of_those_beside(network: Place) -> None:
    """The warning is given at synth, when all are known, and once, though CDKTF asks twice."""

    @cache
    def warn() -> dict[str, object]:
        before = {network, *network.earlier()}
        others = [other for other in network.neighbours() if other.owner.enabled and other not in before]
        if beside := [other.owner.inner_path for other in others if network not in other.earlier()]:
            path = network.owner.inner_path
            network.owner.warn(
                f"No Pod starts before {path} has given the cluster a network, yet nothing makes {', '.join(beside)} "
                f"wait for it. Add {path} to the depends_on of each."
            )
        return {}

    LateBlocks(network.owner.construct, "order", warn)
