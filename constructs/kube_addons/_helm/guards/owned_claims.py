"""Stops a plan in which Kubernetes would delete a claim along with an object of a release.

``releases`` has the facts that ``data.py`` gathers, and ``claims`` what ``owners_of_claims`` returns.
"""

from kube_addons_providers.arguments import Condition

from ..._apply.lookups import listing
from ..._apply.owner import Owner
from ..._objects.charts.objects import KEEP, KEEP_ANNOTATION
from ..._objects.identity import CLUSTER_WIDE
from ..._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._terraform.expressions import Expr, For, fn, string, variable
from ..._terraform.templates import condition, template
from ..keys import key_of, key_of_live, lookup_by_key, without_namespace

_ID, _RELEASE, _ITEM, _KEY, _CLAIM = map(variable, ("id", "release", "item", "key", "claim"))


def owners_of_claims(owner: Owner, claims: Expr) -> Expr:
    """Lists the key, the namespace, the own removal policy and the owners' keys of each live claim."""
    facts = {
        "key": key_of_live(_ITEM),
        "namespace": _ITEM.attr("metadata.namespace"),
        "removal": fn.try_(_ITEM.attr("metadata.annotations").at(REMOVAL_ANNOTATION), ""),
        "owners": _owners_of(_ITEM),
    }
    return owner.inventory.blocks.local("owned_claims", For(_ITEM, in_=claims).to_list(facts))


def no_claim_owned(owner: Owner, releases: Expr, claims: Expr) -> Condition:
    """Kubernetes deletes a claim with its owner. An operator may have put a StatefulSet between the two."""
    blocks = owner.inventory.blocks
    between = For(_KEY, in_=fn.flatten(claims.splat("owners")), where=fn.startswith(_KEY, "apps/StatefulSet/"))
    lookup = lookup_by_key(fn.toset(owner.inventory.connection.if_reached(between.to_list(_KEY))), template("apps/v1"))
    sets = listing(blocks, owner, "claim_owners", lookup)
    direct_and_above = For(_KEY, in_=_CLAIM.attr("owners")).to_list([_KEY, _owners_of(sets.at(_KEY).at(0))])
    # A reference does not say whether its owner has a namespace. The chart's key of a built-in kind then has none, and
    # that of a custom one has the release's.
    owners = For(_KEY, in_=fn.flatten(direct_and_above)).to_list(fn.replace(_KEY, f"/{CLUSTER_WIDE}[^/]+//", "$1"))
    at_home = fn.replace(without_namespace(_KEY), "/^([^/]+/[^/]+/)/", string("${1}", fn.split("/", _ID).at(0), "/"))
    deletable = fn.setsubtract(_RELEASE.attr("deletable"), blocks.planned("applied"))
    goes = fn.contains(deletable, _KEY) | (~fn.startswith(_KEY, "apps/") & fn.contains(deletable, at_home))
    lost = For(_KEY, in_=owners, where=goes).to_list(
        string(_CLAIM.attr("key"), " with ", _KEY, " of the release ", _ID)
    )
    retained = For(_ID, _RELEASE, in_=releases, where=_RELEASE.attr("is_retained"))
    guarded = For(_CLAIM, in_=claims, where=_CLAIM.attr("removal").differs_from(RemovalPolicy.DESTROY.value))
    found = blocks.local("claims_at_risk", fn.flatten(guarded.to_list(retained.to_list(lost))))
    return condition(
        fn.length(found).equals(0),
        *("Kubernetes would delete ", fn.join(", ", found), ", since that owns the claim. Do one of these:\n"),
        f"  - Have the chart's values annotate the owner with {KEEP_ANNOTATION}: {KEEP}, and deploy that.\n",
        "  - Have the chart's values leave the owner out, and declare it in objects= or a Manifests.\n",
        f"  - To let a claim go, annotate it with {REMOVAL_ANNOTATION}=destroy, or deploy the release with ",
        "removal=RemovalPolicy.DESTROY.",
    )


def no_owner_unknown(owner: Owner, declared: Expr, written: Expr, claims: Expr) -> Condition:
    """A release that is taken over has no inventory yet, so an owner that its new chart lacks may be one that goes."""
    seen_as = fn.setintersection(_RELEASE.attr("seen"), [_KEY, fn.replace(_KEY, f"/{CLUSTER_WIDE}[^/]+//", "$1")])
    unknown = For(
        _KEY, in_=_CLAIM.attr("owners"), where=~fn.startswith(_KEY, "core/Pod/") & fn.length(seen_as).equals(0)
    )
    is_beside = _CLAIM.attr("namespace").equals(fn.split("/", _ID).at(0))
    lines = For(_CLAIM, in_=claims, where=is_beside & _CLAIM.attr("removal").equals("")).to_list(
        unknown.to_list(string(_CLAIM.attr("key"), " belongs to ", _KEY, ", which ", _ID, " may hold."))
    )
    is_retained = _RELEASE.attr("removal").equals(RemovalPolicy.RETAIN.value)
    is_taken_over = _RELEASE.attr("takes_over") & ~fn.can(written.at(_ID).attr("revision"))
    taken = For(_ID, _RELEASE, in_=declared, where=is_taken_over & is_retained)
    found = owner.inventory.blocks.local("claims_of_unknown_owners", fn.flatten(taken.to_list(lines)))
    return condition(
        fn.length(found).equals(0),
        *(fn.join("\n", found), "\nThe take-over would then delete the owner, and Kubernetes the claim. If the owner "),
        f"is in `helm get manifest`, annotate it {KEEP_ANNOTATION}={KEEP}, or keep it in the chart. Then, or if it is ",
        f"not, annotate the claim {REMOVAL_ANNOTATION}=retain to say that you have checked.",
    )


def _owners_of(live: Expr) -> Expr:
    """Returns the keys of the object's owners, as if each were in its namespace."""
    reference = variable("it")
    key = key_of(reference, live.attr("metadata.namespace"), reference.attr("name"))
    return fn.try_(For(reference, in_=live.attr("metadata.ownerReferences")).to_list(key), [])
