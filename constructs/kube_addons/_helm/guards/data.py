"""Asks the cluster for data that would go with a release, and that no rendering shows.

``declared`` has the facts of each release of the app, and ``written`` the data of each inventory. Both are by
``namespace/name``. A release that only the second has is about to be uninstalled. ``manifests`` has the objects that
Terraform applies itself, by their keys.
"""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubernetes_lookups import DataResources

from ..._apply.lookups import listing
from ..._apply.owner import Owner
from ..._objects.identity import CRD_KEY
from ..._objects.removal import RemovalPolicy
from ..._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, choose, fn, literal, matches, string, variable
from ..._terraform.templates import condition, template
from ..commands import command_to_let_go, command_to_unmark
from ..documents import key_of
from ..inventory import Written
from ..keys import name_in, namespace_in
from ..rendering import KEEP, KEEP_ANNOTATION, is_kept
from .owned_claims import no_claim_owned, no_owner_unknown

_ID, _RELEASE, _ITEM, _KEY = map(variable, ("id", "release", "item", "key"))
_BY_HELM = "app.kubernetes.io/managed-by=Helm"
_CRD = "CustomResourceDefinition"


def nothing_lost(owner: Owner, declared: Expr, written: Expr, manifests: Expr) -> list[Condition]:
    blocks = owner.inventory.blocks
    ids = fn.distinct(fn.concat(fn.keys(declared), owner.inventory.connection.if_reached(fn.keys(written))))
    releases = blocks.local("guarded_releases", For(_ID, in_=ids).to_map(_ID, _facts(declared, written)))
    claims = _claims(owner, ids, declared, written)
    every = fn.concat(claims, _cluster_wide(owner, releases))
    made = For(_ITEM, in_=every, where=fn.can(release_of(_ITEM)) & ~_is_kept_by_its_chart(_ITEM))
    unkept = blocks.local("unkept", made.to_list({"key": key_of(_ITEM, literal("")), "release": release_of(_ITEM)}))
    return [
        *_none_unseen(owner, releases, unkept),
        _no_foreign_crd(owner, releases, unkept),
        no_claim_owned(owner, releases, claims, manifests),
        no_owner_unknown(owner, releases, claims),
    ]


def release_of(live: Expr) -> Expr:
    """As ``namespace/name``. It is an error for an object that Helm has not made."""
    annotations = live.attr("metadata.annotations")
    return string(annotations.at("meta.helm.sh/release-namespace"), "/", annotations.at("meta.helm.sh/release-name"))


def _is_kept_by_its_chart(live: Expr) -> Expr:
    """An uninstall reads the annotation in the chart, so one that someone has added by hand does not count."""
    entry = variable("entry")
    has_set_it = fn.can(entry.attr("fieldsV1").at("f:metadata").at("f:annotations").at(f"f:{KEEP_ANNOTATION}"))
    setters = For(entry, in_=live.attr("metadata.managedFields"), where=has_set_it)
    is_by_hand = setters.to_list(~matches("(?i)helm|kube-addons", entry.attr("manager")))
    # An object that is restored from a backup may have no managers.
    return is_kept(live) & ~fn.try_(fn.length(is_by_hand).above(0) & fn.alltrue(is_by_hand), False)


def _facts(declared: Expr, written: Expr) -> Expr:
    now, before = declared.at(_ID), Written(fn.try_(written.at(_ID), {}))
    removal = fn.try_(now.attr("removal"), before.text("removal"))
    deletable, kept, crds, deleting = (
        fn.try_(now.attr(name), []) for name in ("deletable", "kept", "crds", "deleting_claims")
    )
    return literal(
        {
            "is_retained": removal.equals(RemovalPolicy.RETAIN.value),
            # The release is new to this state, or no longer under the policy DESTROY.
            "is_new": fn.can(now)
            & ~fn.contains([removal, RemovalPolicy.RETAIN.value], before.text("deployed_removal")),
            "seen": fn.concat(deletable, kept, crds, fn.try_(now.attr("needs"), [])),
            "is_taken_over": fn.try_(now.attr("takes_over"), False) & before.number("revision").equals(0),
            "crds": crds,
            "deletable": fn.setsubtract(fn.concat(deletable, before.deletable), kept),
            # The upgrade has these let go of their claims.
            "harmless": fn.setsubtract(
                For(_KEY, in_=deletable, where=fn.startswith(_KEY, "apps/StatefulSet/")).to_list(_KEY), deleting
            ),
        }
    )


def _claims(owner: Owner, ids: Expr, declared: Expr, written: Expr) -> Expr:
    """Those of each namespace in which a release has an object. The provider cannot list those of all namespaces."""
    now = For(_RELEASE, in_=declared).to_list(_RELEASE.attr("deletable"))
    before = For(_RELEASE, in_=written).to_list(Written(_RELEASE).deletable)
    keys = fn.concat(fn.flatten(now), owner.inventory.connection.if_reached(fn.flatten(before)))
    namespaces = fn.concat(
        For(_ID, in_=ids).to_list(fn.split("/", _ID).at(0)), For(_KEY, in_=keys).to_list(namespace_in(_KEY))
    )
    lookup = DataResources(
        for_each=fn.toset(namespaces),
        api_version=template("v1"),
        kind=template("PersistentVolumeClaim"),
        namespace=EACH_KEY,
    )
    return fn.flatten(fn.values(listing(owner.inventory.blocks, owner, "claims", lookup)))


def _cluster_wide(owner: Owner, releases: Expr) -> Expr:
    """All that is read goes into the state, and CRDs are large. So only a new release has all of Helm's read."""
    each = For(_ID, _RELEASE, in_=releases)
    is_crd, has_new = EACH_KEY.equals(_CRD), fn.anytrue(each.to_list(_RELEASE.attr("is_new")))
    known = For(_KEY, in_=fn.flatten(each.to_list(_RELEASE.attr("seen"))), where=fn.startswith(_KEY, CRD_KEY))
    of_ours = string(f"{_BY_HELM},app.kubernetes.io/instance in (", fn.join(",", each.to_list(name_in(_ID))), ")")
    lookup = DataResources(
        for_each=literal({_CRD: "apiextensions.k8s.io/v1", "Namespace": "v1", "PersistentVolume": "v1"}),
        api_version=EACH_VALUE,
        kind=EACH_KEY,
        label_selector=choose(is_crd & ~has_new, of_ours, _BY_HELM),
        field_selector=choose(
            is_crd & ~has_new, fn.join(",", known.to_list(string("metadata.name!=", name_in(_KEY)))), ""
        ),
    )
    return fn.flatten(fn.values(listing(owner.inventory.blocks, owner, "made_by_helm", lookup)))


def _none_unseen(owner: Owner, releases: Expr, unkept: Expr) -> list[Condition]:
    blocks, release, key = owner.inventory.blocks, releases.at(_ITEM.attr("release")), _ITEM.attr("key")
    is_unseen = ~fn.contains(release.attr("seen"), key)
    is_new = release.attr("is_new")
    dropped = For(_ITEM, in_=unkept, where=fn.try_(is_unseen & is_new, False))
    commands = blocks.local("dropped", dropped.to_list(string("  ", command_to_let_go(owner, key))))
    hidden = For(_ITEM, in_=unkept, where=fn.try_(is_unseen & ~is_new & release.attr("is_retained"), False))
    names = blocks.local("hidden", hidden.to_list(string(key, " of the release ", _ITEM.attr("release"))))
    unmarking = blocks.local("hidden_commands", hidden.to_list(string("\n  ", command_to_unmark(owner, key))))
    return [
        condition(
            fn.length(commands).equals(0),
            "A release holds more than its chart does now, and Helm would delete that. To keep it, first run:\n",
            fn.join("\n", commands),
        ),
        condition(
            fn.length(names).equals(0),
            *("Helm would delete ", fn.join(", ", names), ", with all that is in it, if the release went. The plan's "),
            "rendering lacks it: name the API that the chart asks for in HelmOptions(api_versions=), and have the ",
            f"chart's values annotate it with {KEEP_ANNOTATION}: {KEEP}. To let Helm delete it, deploy the release ",
            "with removal=RemovalPolicy.DESTROY. If no API has the rendering show it, have the values annotate it ",
            *("all the same, and run this right before that deploy:", fn.join("", unmarking)),
        ),
    ]


def _no_foreign_crd(owner: Owner, releases: Expr, unkept: Expr) -> Condition:
    theirs = For(
        _ITEM,
        in_=unkept,
        where=_ITEM.attr("release").differs_from(_ID) & fn.contains(_RELEASE.attr("crds"), _ITEM.attr("key")),
    )
    crds = owner.inventory.blocks.local(
        "foreign_crds", fn.flatten(For(_ID, _RELEASE, in_=releases).to_list(theirs.to_list(_ITEM)))
    )
    return condition(
        fn.length(crds).equals(0),
        *("The CRDs ", fn.join(", ", For(_ITEM, in_=crds).to_list(name_in(_ITEM.attr("key"))))),
        *(" belong to the release ", fn.join(", ", fn.distinct(crds.splat("release")))),
        ", whose uninstall would delete them. If the add-on whose chart has them is to take that release over, give ",
        "it that namespace and release_name. Otherwise pass manage_crds=False.",
    )
