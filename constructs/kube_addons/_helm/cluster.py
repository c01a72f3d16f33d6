"""All the releases of one cluster: those of the app, and those that its inventories list."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

from kube_addons_providers.kubernetes_lookups import DataResources

from .._apply.inventory import Inventory
from .._apply.inventory_maps import inventory_namespace
from .._apply.lookups import listing
from .._apply.owner import Owner
from .._objects.hand_over import MANAGED_BY
from .._objects.inventory import LABEL
from .._objects.removal import RemovalPolicy
from .._terraform.expressions import Expr, For, Operand, fn, literal, string, variable
from .._terraform.templates import template
from .guards.data import nothing_lost
from .guards.moves import nothing_lost_on_its_way
from .guards.removal import LastRemoval, no_orphan_uninstalled, none_abandoned, none_needed_deleted
from .inventory import Written
from .late import late
from .release import Release
from .rendering import IS_STEADY, OBJECT, keys_of, versions_of

_clusters: WeakKeyDictionary[Inventory, "ClusterReleases"] = WeakKeyDictionary()


def releases_of(owner: Owner) -> "ClusterReleases":
    """Call it wherever a release may have left the app, since its uninstall has to be guarded."""
    if owner.inventory not in _clusters:
        _clusters[owner.inventory] = ClusterReleases(owner)
    return _clusters[owner.inventory]


class ClusterReleases:
    def __init__(self, owner: Owner) -> None:
        inventory = owner.inventory
        blocks = inventory.blocks
        lookup = DataResources(
            api_version=template("v1"),
            kind=template("ConfigMap"),
            namespace=template(inventory_namespace(owner)),
            label_selector=template(LABEL),
        )
        item, every = variable("item"), listing(blocks, owner, "inventories", lookup)
        release = fn.try_(item.attr("data.release"), "")
        self._listed = For(item, in_=every).to_list(release)
        self._removal = LastRemoval(blocks)
        self._declared: dict[Any, Expr] = {}
        declared = blocks.local("releases", self._declared)
        self._orphaned: list[str] = []
        self._retaining: list[str] = []
        # A release that leaves the app is uninstalled, unless an engine has it or Terraform lets go of it.
        id, orphaned = item.attr("data.release"), late(lambda: literal(self._orphaned).code)
        is_let_go = fn.try_(fn.can(item.attr("data").at(MANAGED_BY)) | fn.contains(orphaned, id), False)
        is_ours = inventory.ownership.is_ours_or_absent(item)
        own = For(item, in_=every, where=is_ours & (fn.contains(fn.keys(declared), id) | ~is_let_go))
        self._written = blocks.local("own_inventories", own.to_map(item.attr("data.release"), item.attr("data")))
        manifests = blocks.local("manifests", late(lambda: _manifests(inventory).code))
        self.check = blocks.stop_unless(
            "releases_check",
            [
                *nothing_lost_on_its_way(owner, declared, self._written, manifests),
                none_abandoned(owner, declared, self._written),
                no_orphan_uninstalled(owner, declared, self._written),
                none_needed_deleted(owner, self._written, late(lambda: literal(self._retaining).code)),
            ],
            also_a_destroy=[
                *nothing_lost(owner, declared, self._written, manifests),
                self._removal.is_on_its_cluster(owner, For(item, in_=every, where=~is_ours).to_list(release)),
            ],
        )
        """Each release comes after this."""

    def written(self, release: str) -> Written:
        return Written(fn.try_(self._written.at(release), {}))

    def has_inventory(self, release: str) -> Expr:
        """Whether any state has written one."""
        return fn.contains(self._listed, release)

    def declare(self, owner: Owner, release: Release, objects: Expr, crds: Expr, needs: Sequence[str]) -> None:
        """``crds`` has the keys of those that the add-on takes out of the chart, and ``needs`` of its own objects."""
        self._retaining += [release.id] * (bool(owner.retains) or owner.removal is RemovalPolicy.DESTROY)
        if not owner.enabled:
            self._orphaned += [release.id] * owner.orphans
            return
        self._removal.add(release.id)
        is_kept = OBJECT.attr("is_kept")
        facts: dict[str, Operand] = {
            "removal": owner.removal.value,
            "takes_over": release.take_over,
            "versions": versions_of(objects, IS_STEADY),
            "deletable": keys_of(objects, ~is_kept),
            "kept": keys_of(objects, is_kept),
            "deleting_claims": keys_of(objects, OBJECT.attr("deletes_claims")),
            "aggregated": keys_of(objects, OBJECT.attr("is_aggregated")),
            "crds": crds,
            "needs": needs,
        }
        self._declared[template(release.id)] = owner.local("release_facts", fn.merge(facts))


def _manifests(inventory: Inventory) -> Expr:
    """Call it at synth, when every add-on is known."""
    return literal(
        {
            string(key).code: {
                "version": item.written["apiVersion"],
                "is_retained": item.is_retained,
                "is_write_only": item.withheld is not None,
            }
            for key, item in inventory.objects.items()
        }
    )
