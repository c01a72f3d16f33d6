"""Asks the cluster for data that would go with a release, and that no rendering shows.

``cluster.py`` explains ``declared`` and ``written``.
"""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubernetes_lookups import DataResources

from ..._apply.commands import repair
from ..._apply.lookups import listing
from ..._apply.owner import Owner
from ..._objects.charts.objects import KEEP, KEEP_ANNOTATION
from ..._objects.identity import CLAIM_KEY, CRD_KEY
from ..._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, choose, fn, literal, matches, string, variable
from ..._terraform.templates import condition, template
from ..commands import command_to_let_go, command_to_unmark
from ..declared import Declared
from ..inventory import Written
from ..keys import key_of_live, name_in, namespace_in
from ..live import has_annotation, release_of
from .findings import none_found
from .owned_claims import no_owner_unknown

_ID, _RELEASE, _ITEM, _KEY = map(variable, ("id", "release", "item", "key"))
_BY_HELM = "app.kubernetes.io/managed-by=Helm"
_CRD = "CustomResourceDefinition"


class DataGuard:
    def __init__(self, owner: Owner, declared: Expr, written: Expr) -> None:
        self._owner, self._declared, self._written, blocks = owner, declared, written, owner.inventory.blocks
        ids = fn.distinct(fn.concat(fn.keys(declared), owner.inventory.connection.if_reached(fn.keys(written))))
        self._releases = blocks.local("guarded", For(_ID, in_=ids).to_map(_ID, _facts(declared, written)))
        self._claims = _claims(owner, declared, written)
        every = fn.concat(self._claims, _cluster_wide(owner, self._releases))
        made = For(_ITEM, in_=every, where=~_is_kept_by_its_chart(_ITEM))
        release = fn.try_(release_of(_ITEM), "")
        may_go = has_annotation(_ITEM, REMOVAL_ANNOTATION, RemovalPolicy.DESTROY.value)
        facts = {"key": key_of_live(_ITEM), "release": release, "may_go": may_go}
        self._unkept = blocks.local("unkept", made.to_list(facts))
        """The claims, volumes, namespaces and CRDs that no chart keeps. One that Helm has not made has no release."""

    def nothing_lost(self) -> list[Condition]:
        arguments = self._owner, self._releases, self._unkept
        return [*_none_unseen(*arguments), _no_uninstall_refused(*arguments)]

    def further_conditions(self, new: Declared, earlier: Sequence[Declared]) -> list[Condition]:
        """Returns the conditions that only some releases need, if this is the cluster's first such release."""
        conditions = []
        if new.crds and not any(item.crds for item in earlier):
            conditions.append(_no_foreign_crd(self._owner, self._declared, self._unkept))
        if new.release.take_over and not any(item.release.take_over for item in earlier):
            conditions.append(no_owner_unknown(self._owner, self._declared, self._written, self._claims))
        return conditions


def _is_kept_by_its_chart(live: Expr) -> Expr:
    """An uninstall reads the annotation in the chart, so one that someone has added by hand does not count."""
    entry = variable("entry")
    has_set_it = fn.can(entry.attr("fieldsV1").at("f:metadata").at("f:annotations").at(f"f:{KEEP_ANNOTATION}"))
    setters = For(entry, in_=live.attr("metadata.managedFields"), where=has_set_it)
    is_by_hand = setters.to_list(~matches("(?i)helm|kube-addons|argocd", entry.attr("manager")))
    # An object that is restored from a backup may have no managers.
    is_only_by_hand = fn.try_(fn.one(fn.distinct(is_by_hand)).equals(True), False)
    return has_annotation(live, KEEP_ANNOTATION, KEEP) & ~is_only_by_hand


def _facts(declared: Expr, written: Expr) -> Expr:
    """Joins what the app and the inventory say of one release."""
    now, before, retain = declared.at(_ID), written.at(_ID), RemovalPolicy.RETAIN.value
    # The release is new to this state, or no longer under the policy DESTROY.
    is_new = ~fn.contains([now.attr("removal"), retain], fn.try_(before.attr("deployed_removal"), ""))
    return literal(
        {
            "is_retained": fn.try_(now.attr("removal"), before.attr("removal")).equals(retain),
            "is_new": fn.try_(is_new, False),
            "seen": fn.try_(now.attr("seen"), []),
            "is_handed_over": fn.try_(now.attr("is_handed_over"), False),
        }
    )


def _claims(owner: Owner, declared: Expr, written: Expr) -> Expr:
    """Lists the claims of each namespace in which a release has an object. The provider cannot list all at once."""
    of_objects = For(_KEY, in_=Written(_RELEASE).deletable).to_list(namespace_in(_KEY))
    before = fn.flatten(For(_ID, _RELEASE, in_=written).to_list([fn.split("/", _ID).at(0), of_objects]))
    now = For(_RELEASE, in_=declared).to_list(_RELEASE.attr("namespaces"))
    namespaces = fn.flatten([now, owner.inventory.connection.if_reached(before)])
    lookup = DataResources(
        for_each=fn.toset(namespaces),
        api_version=template("v1"),
        kind=template("PersistentVolumeClaim"),
        namespace=EACH_KEY,
    )
    return fn.flatten(fn.values(listing(owner.inventory.blocks, owner, "claims", lookup)))


def _cluster_wide(owner: Owner, releases: Expr) -> Expr:
    """Lists the CRDs, namespaces and volumes that Helm has made.

    All that is read goes into the state, and CRDs are large. So unless a release is new, this asks only for those CRDs
    of these releases that no rendering has.
    """
    each = For(_ID, _RELEASE, in_=releases)
    has_new = owner.inventory.blocks.local("has_new", fn.anytrue(each.to_list(_RELEASE.attr("is_new"))))
    is_crd = EACH_KEY.equals(_CRD)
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
    release, key = releases.at(_ITEM.attr("release")), _ITEM.attr("key")
    unseen = For(_ITEM, in_=unkept, where=fn.try_(~fn.contains(release.attr("seen"), key), False)).to_list(_ITEM)
    unseen, is_new = owner.inventory.blocks.local("unseen", unseen), release.attr("is_new")
    dropped = For(_ITEM, in_=unseen, where=is_new).to_list(string("  ", command_to_let_go(owner, key)))
    hidden = For(
        _ITEM, in_=unseen, where=~is_new & release.attr("is_retained") & ~fn.startswith(key, CLAIM_KEY)
    ).to_list(string(key, " of the release ", _ITEM.attr("release"), ":\n  ", command_to_unmark(owner, key)))
    return [
        none_found(
            owner,
            "dropped",
            dropped,
            before="A release holds more than its chart does now, and Helm would delete that. To keep it, first run:\n",
        ),
        none_found(
            owner,
            "hidden",
            hidden,
            "Synth does not see it in the chart. Name the API that the chart asks for in HelmOptions(api_versions=), ",
            f"and have the values annotate it with {KEEP_ANNOTATION}: {KEEP}. If it still does not appear, add that ",
            "annotation and run the command right before the deploy. To let it go, deploy the release with ",
            "removal=RemovalPolicy.DESTROY.",
            before="If the release went, Helm would delete ",
        ),
    ]


def _no_uninstall_refused(owner: Owner, releases: Expr, unkept: Expr) -> Condition:
    """The claim policy would refuse that uninstall half-way, and Helm's error would not say why."""
    id, key = _ITEM.attr("release"), _ITEM.attr("key")
    release = releases.at(id)
    is_guarded = fn.try_(release.attr("is_retained") & ~release.attr("is_new") & ~release.attr("is_handed_over"), False)
    at_risk = For(_ITEM, in_=unkept, where=is_guarded & fn.startswith(key, CLAIM_KEY) & ~_ITEM.attr("may_go"))
    return none_found(
        owner,
        "unkept_claims",
        at_risk.to_list(string(key, " with the release ", id, ". Run:\n  ", repair(owner, id, " --keep-claims"))),
        f"If this comes back after an upgrade, have the chart's values annotate the claim with {KEEP_ANNOTATION}: ",
        f"{KEEP}. To let it go, annotate it {REMOVAL_ANNOTATION}=destroy.",
        before="An uninstall would try to delete ",
    )


def _no_foreign_crd(owner: Owner, declared: Expr, unkept: Expr) -> Condition:
    is_foreign = ~fn.contains(["", _ID], _ITEM.attr("release")) & fn.contains(_RELEASE.attr("crds"), _ITEM.attr("key"))
    theirs = For(_ITEM, in_=unkept, where=is_foreign).to_list(_ITEM)
    crds = owner.inventory.blocks.local("foreign_crds", fn.flatten(For(_ID, _RELEASE, in_=declared).to_list(theirs)))
    return condition(
        fn.length(crds).equals(0),
        *("The CRDs ", fn.join(", ", For(_ITEM, in_=crds).to_list(name_in(_ITEM.attr("key"))))),
        *(" belong to the release ", fn.join(", ", fn.distinct(crds.splat("release")))),
        ", whose uninstall would delete them. If the add-on whose chart has them is to take that release over, give ",
        "it that namespace and release_name. Otherwise pass manage_crds=False.",
    )
