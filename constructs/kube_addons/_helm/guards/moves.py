"""Stops a plan in which an object would be deleted on its way between a release and another owner.

The arguments are as for ``data.py``. Nothing orders the one owner's deletion against the other's apply.
"""

from kube_addons_providers.arguments import Condition

from ..._apply.commands import kubectl
from ..._apply.deletion import ONE_VERSION
from ..._apply.inventory_maps import inventory_namespace
from ..._apply.lookups import listing
from ..._apply.owner import Owner
from ..._objects.applications import ARGO_CD
from ..._objects.hand_over import MANAGED_BY
from ..._objects.identity import BUILT_IN_GROUPS, CLUSTER_WIDE, CRD_KEY, NAMESPACE_KEY
from ..._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._terraform.expressions import Expr, For, choose, fn, matches, spread, string, variable
from ..._terraform.templates import condition
from ..commands import command_to_keep, command_to_keep_from_argo
from ..inventory import Written
from ..keys import lookup_by_key, namespace_in, without_namespace
from ..rendering import KEEP, KEEP_ANNOTATION, has_annotation, is_kept
from .data import release_of

_ID, _RELEASE, _KEY, _VERSION, _MOVE = map(variable, ("id", "release", "key", "version", "move"))
# These have guards of their own, and may have several owners.
_IS_SHAREABLE = matches(f"^(?:{NAMESPACE_KEY}|{CRD_KEY})", _KEY)
# The provider fails on a kind that the cluster lacks.
_CAN_BE_READ = matches(f"^(?:{ONE_VERSION}|autoscaling/)", _KEY) & ~_IS_SHAREABLE


def nothing_lost_on_its_way(owner: Owner, declared: Expr, written: Expr, manifests: Expr) -> list[Condition]:
    blocks = owner.inventory.blocks
    leaving = blocks.local("leaving", owner.inventory.connection.if_reached(_leaving(declared, written, manifests)))
    may_leave = blocks.local("may_leave", _may_leave(owner, declared, written, manifests))
    arriving = blocks.local("arriving", _arriving(owner, declared, written))
    alike = variable("alike")
    groups = For(_MOVE, in_=fn.concat(leaving, may_leave, arriving)).to_groups(_MOVE.attr("key"), _MOVE.attr("version"))
    lookup = lookup_by_key(For(_KEY, alike, in_=groups).to_map(_KEY, alike.at(0)))
    live = listing(blocks, owner, "moving", lookup).at(_MOVE.attr("key")).at(0)
    is_the_releases = fn.try_(release_of(live), "").equals(_MOVE.attr("release"))
    found_to_leave = For(_MOVE, in_=may_leave, where=is_the_releases).to_list(_MOVE)
    return [
        _each_has_one_owner(owner, declared, manifests),
        _nothing_kept_is_deletable(owner, declared, manifests),
        *_all_may_leave(owner, declared, written, fn.concat(leaving, found_to_leave), live),
        *_all_may_arrive(owner, declared, arriving, live),
    ]


def _leaving(declared: Expr, written: Expr, manifests: Expr) -> Expr:
    """Each object that a release would delete, though the app still has it."""
    other = variable("other")
    # A chart's key of a cluster-wide custom resource has the release's namespace, and a manifest's need not.
    short = choose(matches(f"^(?:{BUILT_IN_GROUPS})/", _KEY), _KEY, without_namespace(_KEY))
    version = fn.try_(
        manifests.at(_KEY).attr("version"),
        manifests.at(short).attr("version"),
        fn.compact(For(other, in_=declared).to_list(fn.lookup(other.attr("versions"), _KEY, ""))).at(0),
        "",
    )
    stays = fn.can(declared.at(_ID).attr("versions").at(_KEY))
    gone = For(_KEY, in_=Written(_RELEASE).deletable, where=~stays & ~_IS_SHAREABLE)
    moves = For(_ID, _RELEASE, in_=written).to_list(gone.to_list({"key": _KEY, "version": version, "release": _ID}))
    return For(_MOVE, in_=fn.flatten(moves), where=_MOVE.attr("version").differs_from("")).to_list(_MOVE)


def _may_leave(owner: Owner, declared: Expr, written: Expr, manifests: Expr) -> Expr:
    """A release that is taken over has no inventory yet. It may hold any object that others are to get."""
    other, item = variable("other"), variable("item")
    # A lookup would put a write-only value in the state.
    applied = For(_KEY, item, in_=manifests, where=~item.attr("is_write_only")).to_map(_KEY, item.attr("version"))
    everyones = fn.merge(applied, spread(For(other, in_=declared).to_list(other.attr("versions"))))
    is_beside = matches(CLUSTER_WIDE, _KEY) | namespace_in(_KEY).equals(fn.split("/", _ID).at(0))
    others = For(
        _KEY, _VERSION, in_=everyones, where=_CAN_BE_READ & is_beside & ~fn.can(_RELEASE.attr("versions").at(_KEY))
    )
    is_new = choose(
        owner.inventory.connection.was_reached, Written(fn.try_(written.at(_ID), {})).number("revision").equals(0), True
    )
    taken = For(_ID, _RELEASE, in_=declared, where=_RELEASE.attr("takes_over") & is_new)
    return fn.flatten(taken.to_list(others.to_list({"key": _KEY, "version": _VERSION, "release": _ID})))


def _arriving(owner: Owner, declared: Expr, written: Expr) -> Expr:
    """Each object that is new to a release."""
    known = Written(fn.try_(written.at(_ID), {})).keys("objects", "kept")
    # A first deploy moves nothing. But it marks aggregated roles as Helm's, so it has to know whose they are.
    is_new = choose(
        owner.inventory.connection.was_reached,
        ~fn.contains(known, _KEY),
        fn.contains(_RELEASE.attr("aggregated"), _KEY),
    )
    new = For(_KEY, _VERSION, in_=_RELEASE.attr("versions"), where=_CAN_BE_READ & is_new)
    moves = new.to_list({"key": _KEY, "version": _VERSION, "release": _ID})
    return fn.flatten(For(_ID, _RELEASE, in_=declared).to_list(moves))


def _each_has_one_owner(owner: Owner, declared: Expr, manifests: Expr) -> Condition:
    held = For(_KEY, in_=fn.keys(_RELEASE.attr("versions")), where=~_IS_SHAREABLE).to_list(
        {"key": _KEY, "release": _ID}
    )
    groups = For(_MOVE, in_=fn.flatten(For(_ID, _RELEASE, in_=declared).to_list(held)))
    holders = variable("holders")
    is_shared = fn.length(holders).above(1) | ~fn.try_(manifests.at(_KEY).attr("is_retained"), True)
    shared = For(_KEY, holders, in_=groups.to_groups(_MOVE.attr("key"), _MOVE.attr("release")), where=is_shared)
    return _none(
        owner,
        "with_two_owners",
        shared.to_list(string(_KEY, " is in the chart of ", fn.join(" and ", holders), ", and has a second owner.")),
        "Either owner would delete it when it let go. Leave it to one. A manifest that only adds to it needs the ",
        f"annotation {REMOVAL_ANNOTATION}: retain.",
    )


def _nothing_kept_is_deletable(owner: Owner, declared: Expr, manifests: Expr) -> Condition:
    """Under the policy DESTROY, a chart may hold a namespace or CRD that another add-on keeps."""
    is_kept_by_another = _IS_SHAREABLE & fn.try_(manifests.at(_KEY).attr("is_retained"), False)
    keys = For(_KEY, in_=_RELEASE.attr("deletable"), where=is_kept_by_another)
    destroying = For(_ID, _RELEASE, in_=declared, where=_RELEASE.attr("removal").equals(RemovalPolicy.DESTROY.value))
    return _none(
        owner,
        "kept_and_deletable",
        fn.flatten(
            destroying.to_list(
                keys.to_list(string(_KEY, " would go with the release ", _ID, ", and another add-on keeps it."))
            )
        ),
        f"Have the chart's values leave it out, or annotate it with {KEEP_ANNOTATION}: {KEEP}.",
    )


def _all_may_leave(owner: Owner, declared: Expr, written: Expr, leaving: Expr, live: Expr) -> list[Condition]:
    key, id = _MOVE.attr("key"), _MOVE.attr("release")
    is_upgraded = fn.can(declared.at(id))
    unkept = For(_MOVE, in_=leaving, where=fn.can(live) & is_upgraded & ~is_kept(live))
    # An uninstall goes by the annotations in the chart, and not by those in the cluster.
    uninstalled = For(_MOVE, in_=leaving, where=fn.can(live) & ~is_upgraded)
    is_argos = Written(fn.try_(written.at(id), {})).text(MANAGED_BY).equals(ARGO_CD)
    keep = choose(is_argos, command_to_keep_from_argo(owner, key), command_to_keep(owner, key))
    namespace, name = (fn.split("/", id).at(index) for index in range(2))
    forget = string(
        kubectl(owner, "delete secret -n ", namespace, " -l owner=helm,name=", name),
        "\n  ",
        kubectl(owner, "delete configmap -n ", inventory_namespace(owner), " kube-addons.", namespace, ".", name),
    )
    return [
        _none(
            owner,
            "leaving_an_upgrade",
            unkept.to_list(string(key, " goes from the release ", id, " to another owner. Run:\n  ", keep)),
            "Helm would otherwise delete it. Then deploy again.",
        ),
        _none(
            owner,
            "leaving_an_uninstall",
            fn.concat(
                uninstalled.to_list(
                    string("The uninstall of ", id, " would delete ", key, ", which the app still has.")
                ),
                fn.distinct(
                    uninstalled.to_list(string("To keep all objects of ", id, ", have Helm forget it:\n  ", forget))
                ),
            ),
            "Then deploy again, and delete by hand what the app no longer has. To have the objects made anew instead, ",
            "deploy once without their new owner.",
        ),
    ]


def _all_may_arrive(owner: Owner, declared: Expr, arriving: Expr, live: Expr) -> list[Condition]:
    key, id = _MOVE.attr("key"), _MOVE.attr("release")
    is_retained = has_annotation(live, REMOVAL_ANNOTATION, RemovalPolicy.RETAIN.value)
    is_applied = fn.try_(owner.inventory.ownership.is_ours_or_absent(live), False)
    is_foreign = fn.can(live) & fn.try_(release_of(live), "").differs_from(id)
    return [
        _none(
            owner,
            "leaving_a_manifest",
            For(_MOVE, in_=arriving, where=is_applied & ~is_retained).to_list(
                string(key, " goes from a manifest to the release ", id, ".")
            ),
            f"Terraform would delete it. First deploy it in its manifest, annotated {REMOVAL_ANNOTATION}: retain. ",
            "Then move it, with take_over=True on the release.",
        ),
        _none(
            owner,
            "foreign_objects",
            For(_MOVE, in_=arriving, where=is_foreign & ~declared.at(id).attr("takes_over")).to_list(
                string(key, " exists, and does not belong to the release ", id, ", whose chart has it.")
            ),
            "To have the release adopt it, pass take_over=True.",
        ),
    ]


def _none(owner: Owner, id: str, findings: Expr, *advice: str) -> Condition:
    found = owner.inventory.blocks.local(id, findings)
    return condition(fn.length(found).equals(0), fn.join("\n", found), "\n", *advice)
