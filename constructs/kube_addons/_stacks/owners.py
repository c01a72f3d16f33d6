"""Which add-on each block of a stack belongs to."""

from dataclasses import dataclass

from .stack import Stack, blocks


@dataclass(frozen=True)
class Owner:
    name: str
    type: str
    cluster: str | None = None
    """The address of its cluster's kubectl provider."""


NO_ADDON = Owner("(other)", "-")


def owners(stack: Stack) -> dict[str, Owner]:
    """By the address of each resource and data source, but for the guards of a cluster, which are nobody's."""
    found = list(blocks(stack.configuration))
    parents = {block.address: str(block.note.get("metadata", {}).get("path", "")).rpartition("/")[0] for block in found}
    addons = {
        (parent := parents[block.address]): Owner(
            parent.partition("/")[2], block.note["addon"], block.note.get("cluster")
        )
        for block in found
        if "addon" in block.note
    }
    guards = {parents[block.address] for block in found if "connection" in block.note}
    return {address: addons.get(parent, NO_ADDON) for address, parent in parents.items() if parent not in guards}
