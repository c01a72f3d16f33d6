"""The add-ons of a stack, as the stack lists them in a variable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from .._terraform.naming import LISTING
from .stack import Stack, blocks


@dataclass(frozen=True, eq=False)
class ListedAddon:
    path: str
    type: str
    cluster: str = ""
    """The address of its cluster's kubectl provider."""
    cluster_name: str = ""
    objects: Mapping[str, str] = field(default_factory=dict)
    """By the address of the resource that applies it, the key of each object."""
    resources: Mapping[str, str] = field(default_factory=dict)
    """By its address, the id of each resource that the library has made in the add-on."""
    expects: Mapping[str, Sequence[Any]] = field(default_factory=dict)


NO_ADDON = ListedAddon("(other)", "-")


def listed_addons(variables: Mapping[str, Any]) -> list[ListedAddon]:
    """``variables`` are those that a stack declares, or those in the configuration of a plan."""
    return [ListedAddon(**entry) for entry in variables.get(LISTING, {}).get("default", ())]


def addons_by_address(stack: Stack) -> dict[str, ListedAddon]:
    """For each resource and data source, but for the guards of a cluster, which are nobody's."""
    found = list(blocks(stack.configuration))
    parents = {block.address: str(block.note.get("metadata", {}).get("path", "")).rpartition("/")[0] for block in found}
    addons = {addon.path: addon for addon in listed_addons(stack.configuration.get("variable", {}))}
    guards = {parents[block.address] for block in found if "connection" in block.note}
    return {
        address: addons.get(parent.partition("/")[2], NO_ADDON)
        for address, parent in parents.items()
        if parent not in guards
    }
