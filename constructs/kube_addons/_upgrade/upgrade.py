"""Has each stack open the state of an earlier release: it moves what lasts, and lets go of the rest."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import cast

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.kubectl import Manifest

from .._apply.helpers import manifest
from .._apply.inventory import Inventory
from .._apply.owner import Owner
from .._apply.resource import ObjectResource
from .._objects.identity import namespace_in
from .._objects.inventory import REPAIR
from .._terraform.blocks import reference
from .._terraform.expressions import fn, literal, string
from .._terraform.memory import remembered
from .._terraform.model import Draft
from .addresses import Earlier
from .chart_crds import follow_crds
from .guard import UpgradeGuard
from .moved_from import MovedFrom, former_paths

_SECOND_COPY = "second_copy"


def follow_earlier_releases(owner: Owner, moved_from: MovedFrom) -> None:
    owner.inventory.parts.of(_ClusterUpgrade, owner.inventory).addons.append(
        Earlier(owner, former_paths(owner, moved_from))
    )


def expect_second_copies(owner: Owner) -> None:
    """Call it whenever the add-on has gained objects, since it may now share a namespace or CRD with another."""
    blocks = owner.inventory.blocks
    if _SECOND_COPY not in blocks.elements and any(Earlier(owner, ()).second_copies()):
        arguments = replace(manifest(literal(""), "kube-addons"), count=0)
        blocks.declare(_SECOND_COPY, arguments, provider=owner.cluster.provider("kubectl"))


def expect_typed_resources(owner: Owner) -> None:
    """Keeps the kubernetes provider in the stack, which Terraform needs to forget the Helm Operator's old resources."""
    if owner.cluster.settings is not None:
        owner.cluster.provider("kubernetes")


class _ClusterUpgrade:
    def __init__(self, inventory: Inventory) -> None:
        self.addons: list[Earlier] = []
        self._inventory = inventory
        self._guard = UpgradeGuard(inventory)
        self._spellings = inventory.blocks.declare("namespace_spellings", TerraformData())

    def finish(self, draft: Draft) -> None:
        enabled = [addon for addon in self.addons if addon.owner.enabled]
        objects = [item for addon in enabled for item in addon.movable_objects]
        self._keep_spellings(objects)
        owners = (addon.owner for addon in enabled if REPAIR in addon.owner.elements)
        self._guard.write(
            draft, objects, [(f"the release of {item.inner_path}", item.elements[REPAIR]) for item in owners]
        )
        earlier = [addon for addon in self.addons if addon.may_be_in_state]
        lasting = [addon for addon in earlier if addon.owner.enabled or addon.owner.orphans]
        moves = _chained(
            [
                *(move for addon in lasting for move in addon.moves(enabled)),
                *self._second_copies([addon for addon in earlier if addon.owner.enabled]),
            ]
        )
        records = (self._guard.earlier_records + id for id in ("address", "moves", "objects"))
        # A disabled add-on is left to be deleted, as it asks.
        leftovers = dict.fromkeys([*records, *(place for addon in lasting for place in addon.leftovers())])
        for source, destination in moves.items():
            draft.move(source, destination)
        for address in leftovers:
            draft.forget(address)
        for addon in self.addons:
            follow_crds(addon.owner, draft)

    def _second_copies(self, addons: Sequence[Earlier]) -> list[tuple[list[str], str]]:
        """Yields moves for the spare resources of a shared namespace or CRD, for which each add-on once had its own.

        The spare ones move to a resource with no instance, so Terraform destroys them. They are marked as kept, and so
        delete nothing. A ``removed`` block would need the earlier provider, which the guard turns off for 0.1.0.
        """
        if (spare := self._inventory.blocks.elements.get(_SECOND_COPY)) is None:
            return []
        copies = (source for addon in addons for source in addon.second_copies())
        return [([source], f"{spare.address}[{number}]") for number, source in enumerate(copies)]

    def _keep_spellings(self, objects: Sequence[ObjectResource]) -> None:
        """The earlier releases gave the provider a namespace as it was written, also ``default`` or a stray one.

        The provider would replace such an object if it now got none. So a record keeps the spellings of the first plan.
        """
        implied = [item for item in objects if namespace_in(item.key) is None]
        written = {
            string(item.key).code: name for item in implied if (name := item.written["metadata"].get("namespace"))
        }
        self._spellings.arguments = remembered(literal(written))
        for item in implied:
            first = fn.lookup(reference(self._spellings).attr("input"), item.key, None)
            item.applier.arguments = replace(cast(Manifest, item.applier.arguments), override_namespace=first)


def _chained(moves: Iterable[tuple[list[str], str]]) -> dict[str, str]:
    """Maps each source to its destination. An address can have one move to it, so the sources form a chain."""
    by_destination: dict[str, dict[str, None]] = {}
    for sources, destination in moves:
        by_destination.setdefault(destination, {}).update(dict.fromkeys(sources))
    blocks: dict[str, str] = {}
    for destination, every in by_destination.items():
        blocks.update(
            pairwise([*(source for source in every if source not in blocks and source != destination), destination])
        )
    return blocks
