"""Describes Terraform blocks, and what they wait for, as plain data. The stack's model writes them at synth."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from kube_addons_providers.arguments import Arguments
from kube_addons_providers.elements import Element, Small
from kube_addons_providers.framework import TerraformProvider


class Dependency(Protocol):
    def addresses(self) -> Sequence[str]:
        """Returns what a ``depends_on`` has to name. Call it at synth."""


Dependencies = Sequence[Dependency]


def addresses_of(dependencies: Dependencies) -> list[str]:
    return list(dict.fromkeys(name for item in dependencies for name in item.addresses()))


@dataclass(eq=False, repr=False)
class Block:
    """A resource or a data source."""

    type: str
    name: str
    is_data: bool
    arguments: Arguments | None
    """A block of a prebuilt provider has None here, since its construct holds its arguments."""
    provider: TerraformProvider | str | None
    after: Dependencies
    construct: Element | None = None
    """Users reach the block through this, with overrides and aspects."""
    more: dict[str, Any] = field(default_factory=dict)
    """Further arguments, by their dotted paths. What the construct has wins, so pass none of these to that too."""
    note: dict[str, object] = field(default_factory=dict)
    """This goes into the block's comment, which Terraform ignores and the commands read."""
    own: Mapping[str, Any] | None = field(default_factory=dict)
    """What the construct writes by itself, as read at synth. It is None if the user has moved the block away."""

    @property
    def address(self) -> str:
        return f"{'data.' * self.is_data}{self.type}.{self.name}"

    def addresses(self) -> Sequence[str]:
        return [self.address]

    def override_of(self, argument: str) -> Any:
        """Returns what the user has set for that argument, or None. Call it at synth."""
        return (self.own or {}).get(argument)

    def fix(self, *arguments: str) -> None:
        """Has an override of these arguments ignored."""
        if isinstance(self.construct, Small):
            self.construct.fixed_arguments = arguments


@dataclass(eq=False, repr=False)
class Barrier:
    """One dependency that stands for many. It is a local, so it is in no plan and no state."""

    name: str
    after: Dependencies

    def addresses(self) -> Sequence[str]:
        return [f"local.{self.name}"]


@dataclass(eq=False, repr=False)
class Group:
    """Several dependencies, to which more can be added until synth."""

    members: list[Dependency] = field(default_factory=list)

    def addresses(self) -> Sequence[str]:
        return addresses_of(self.members)


@dataclass(eq=False, repr=False)
class InCommon:
    """Those dependencies that each of several lists has."""

    lists: list[Dependencies] = field(default_factory=list)

    def addresses(self) -> Sequence[str]:
        first, *others = [addresses_of(each) for each in self.lists] or [[]]
        return [address for address in first if all(address in other for other in others)]
