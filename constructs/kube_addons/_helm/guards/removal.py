"""Guards the releases that leave the app. ``cluster.py`` explains the arguments."""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData

from ..._apply.commands import helm
from ..._apply.owner import Owner
from ..._objects.hand_over import TAKE_IT_BACK
from ..._objects.identity import BUILT_IN_GROUPS
from ..._objects.inventory import APIS
from ..._objects.removal import RemovalPolicy
from ..._terraform.blocks import Blocks, address_of, reference
from ..._terraform.expressions import Expr, For, fn, literal, matches, variable
from ..._terraform.memory import remembered
from ..._terraform.templates import condition, none_listed
from ..inventory import Written
from ..keys import name_in
from ..presence import Presence

_ID, _ITEM = variable("id"), variable("item")


class LastRemoval:
    """Notices the wrong cluster in the plan that removes the last release. Until then, the inventories do that."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._record = blocks.declare("last_releases", TerraformData())

    def write(self, ids: Sequence[str]) -> None:
        # The record stands still from the moment that the app has no release.
        self._record.arguments = TerraformData(input=literal(sorted(ids))) if ids else remembered(literal([]))
        self._blocks.local("last_gone", [] if ids else reference(self._record).attr("input"))

    def is_on_its_cluster(self, owner: Owner, of_others: Expr) -> Condition:
        """``of_others`` has each release whose inventory another state has written."""
        foreign = fn.setintersection(self._blocks.planned("last_gone"), of_others)
        ids = owner.inventory.blocks.local("foreign_releases", fn.sort(foreign))
        return none_listed(
            ids,
            f"On {owner.cluster.blocks.path}, another Terraform state has deployed ",
            ", which this state has had, so it is probably the wrong cluster. Check the kubeconfig, its context, and ",
            *("the backend. If this state has let go of it, apply once with -replace=", address_of(self._record), "."),
        )


def none_abandoned(owner: Owner, declared: Expr, written: Expr, presence: Presence) -> Condition:
    """Stops a plan that drops a release whose first install has failed. The state lacks it, so it would stay."""
    left = For(_ID, in_=fn.keys(written), where=presence.is_own_install(_ID) & ~fn.can(declared.at(_ID)))
    uninstall = helm(owner, "uninstall ", name_in(_ID), " -n ", fn.split("/", _ID).at(0))
    commands = owner.inventory.blocks.local("abandoned", left.to_list(uninstall))
    return condition(
        fn.length(commands).equals(0),
        "A release leaves the app after its first install has failed, and Terraform cannot uninstall that. Run this, ",
        *("and deploy again:\n  ", fn.join("\n  ", commands)),
    )


def none_left_with_an_engine(owner: Owner, declared: Expr, with_engines: Expr) -> Condition:
    """Stops a plan that drops a release which an engine has. It would go on running, without its Secrets and role."""
    blocks = owner.inventory.blocks
    ids = blocks.local(
        "left_with_an_engine",
        fn.sort(fn.setsubtract(with_engines, fn.concat(fn.keys(declared), blocks.planned("orphaned")))),
    )
    return none_listed(
        ids,
        "The release ",
        " is handed over, and would go on running with no owner. ",
        TAKE_IT_BACK,
    )


def no_orphan_uninstalled(owner: Owner, declared: Expr, written: Expr) -> Condition:
    """Stops a plan that drops a release with the policy ORPHAN. Terraform lets go of it only if the app names it."""
    gone = For(_ID, _ITEM, in_=written, where=Written(_ITEM).text("orphans").equals("true") & ~fn.can(declared.at(_ID)))
    ids = owner.inventory.blocks.local("orphans", gone.to_list(_ID))
    return none_listed(
        ids,
        "This plan would uninstall ",
        ", which has the policy ORPHAN. Put its add-on back with ",
        "enabled=False and that policy, and drop it after that deploy.",
    )


def none_needed_deleted(owner: Owner, written: Expr, safe: Expr) -> Condition:
    """Stops a plan that deletes a cloud resource which is needed by what a release has left running.

    ``safe`` has the releases whose add-on still has that resource, lets go of it, or may destroy it.
    """
    needed = Written(_ITEM).text("retains")
    lost = For(_ID, _ITEM, in_=written, where=needed.differs_from("") & ~fn.contains(safe, _ID)).to_list(needed)
    addresses = owner.inventory.blocks.local("needed_resources", lost)
    return none_listed(
        addresses,
        "This plan would delete ",
        ", which is still needed by what its add-on has ",
        "started. First deploy that add-on as it was, with enabled=False. Terraform then lets go of the resource.",
    )


def no_owner_lost_in_upgrade(owner: Owner, declared: Expr, written: Expr) -> Condition:
    """Version 0.3.0 made no claim policy, and the new one knows only the custom resources that the app still has."""
    inventory, key = Written(_ITEM), variable("key")
    is_unmarked = inventory.text("content").equals("") & inventory.text("removal").equals(RemovalPolicy.RETAIN.value)
    gone = fn.setsubtract(inventory.deletable, fn.try_(declared.at(_ID).attr("held"), []))
    custom = For(key, in_=gone, where=~matches(f"^(?:{BUILT_IN_GROUPS}|api\\w+.k8s.io)/", key)).to_list(key)
    keys = owner.inventory.blocks.local(
        "unmarked_owners", fn.flatten(For(_ID, _ITEM, in_=written, where=is_unmarked).to_list(custom))
    )
    return none_listed(
        keys,
        "This plan upgrades kube-addons, and would delete ",
        " before a claim policy knows of ",
        "it. It may own claims. Put it back as it was, deploy once, and then make this change.",
    )


def no_crd_lost_in_upgrade(owner: Owner, declared: Expr, written: Expr) -> Condition:
    """Version 0.3.0 named a chart's CRDs after its release. If that leaves, no ``moved`` block can follow them."""
    blocks, is_of_0_3 = owner.inventory.blocks, ~fn.can(_ITEM.at(APIS))
    deletes_crds = Written(_ITEM).text("removal").equals(RemovalPolicy.DESTROY.value) & is_of_0_3
    leaves = ~fn.can(declared.at(_ID)) & fn.length(blocks.planned("served")).above(0)
    ids = blocks.local("of_0_3", For(_ID, _ITEM, in_=written, where=deletes_crds & leaves).to_list(_ID))
    return none_listed(
        ids,
        "This plan upgrades kube-addons, and would delete the CRDs of ",
        ", which the app may ",
        "still have. Put that add-on back as it was, deploy once, and then make this change.",
    )
