"""Stops a plan in which Kubernetes would delete a claim along with an object of a release.

``releases`` has the facts that ``data.py`` gathers, and ``claims`` those that the cluster has.
"""

from kube_addons_providers.arguments import Condition

from ..._apply.lookups import listing
from ..._apply.owner import Owner
from ..._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._terraform.expressions import Expr, For, Operand, fn, literal, string, variable
from ..._terraform.templates import condition, template
from ..documents import key_of
from ..keys import lookup_by_key, without_namespace
from ..rendering import KEEP, KEEP_ANNOTATION, has_annotation

_ID, _RELEASE, _ITEM, _KEY = map(variable, ("id", "release", "item", "key"))


def no_claim_owned(owner: Owner, releases: Expr, claims: Expr, manifests: Expr) -> Condition:
    """Kubernetes deletes a claim with its owner. An operator may have put a StatefulSet between the two."""
    blocks, key = owner.inventory.blocks, key_of(_ITEM, literal(""))
    has_consent = has_annotation(_ITEM, REMOVAL_ANNOTATION, RemovalPolicy.DESTROY.value)
    owned = blocks.local("owned_claims", For(_ITEM, in_=claims, where=~has_consent).to_map(key, _owners_of(_ITEM)))
    between = For(_KEY, in_=fn.flatten(fn.values(owned)), where=fn.startswith(_KEY, "apps/StatefulSet/"))
    lookup = lookup_by_key(fn.toset(owner.inventory.connection.if_reached(between.to_list(_KEY))), template("apps/v1"))
    sets, claim, owners = listing(blocks, owner, "claim_owners", lookup), variable("claim"), variable("owners")
    above = fn.flatten(For(_KEY, in_=owners).to_list([_KEY, fn.try_(_owners_of(sets.at(_KEY).at(0)), [])]))
    # The chart's key of a cluster-wide custom resource has the release's namespace.
    at_home = fn.replace(without_namespace(_KEY), "/^([^/]+/[^/]+/)/", string("${1}", fn.split("/", _ID).at(0), "/"))
    deletable = fn.setsubtract(
        _RELEASE.attr("deletable"), fn.concat(fn.tolist(_RELEASE.attr("harmless")), fn.keys(manifests))
    )
    goes = fn.contains(deletable, _KEY) | (~fn.startswith(_KEY, "apps/") & fn.contains(deletable, at_home))
    lost = For(_KEY, in_=above, where=goes).to_list(string(claim, " with ", _KEY, " of the release ", _ID))
    retained = For(_ID, _RELEASE, in_=releases, where=_RELEASE.attr("is_retained"))
    found = blocks.local("claims_at_risk", fn.flatten(For(claim, owners, in_=owned).to_list(retained.to_list(lost))))
    return condition(
        fn.length(found).equals(0),
        *("Kubernetes would delete ", fn.join(", ", found), ", since that owns the claim. Do one of these:\n"),
        f"  - Have the chart's values annotate the owner with {KEEP_ANNOTATION}: {KEEP}, and deploy that.\n",
        "  - Have the chart's values leave the owner out, and declare it in objects= or a Manifests.\n",
        f"  - To let a claim go, annotate it with {REMOVAL_ANNOTATION}=destroy, or deploy the release with ",
        "removal=RemovalPolicy.DESTROY.",
    )


def no_owner_unknown(owner: Owner, releases: Expr, claims: Expr) -> Condition:
    """A release that is taken over has no inventory yet, so an owner that its new chart lacks may be one that goes."""
    is_unknown = ~fn.startswith(_KEY, "core/Pod/") & ~fn.contains(_RELEASE.attr("seen"), _KEY)
    unknown = For(_KEY, in_=_owners_of(_ITEM), where=is_unknown)
    is_decided = fn.can(_ITEM.attr("metadata.annotations").at(REMOVAL_ANNOTATION))
    beside = For(
        _ITEM, in_=claims, where=_ITEM.attr("metadata.namespace").equals(fn.split("/", _ID).at(0)) & ~is_decided
    )
    lines = beside.to_list(
        unknown.to_list(string(key_of(_ITEM, literal("")), " belongs to ", _KEY, ", which ", _ID, " may hold."))
    )
    taken = For(_ID, _RELEASE, in_=releases, where=_RELEASE.attr("is_taken_over") & _RELEASE.attr("is_retained"))
    found = owner.inventory.blocks.local("claims_of_unknown_owners", fn.flatten(taken.to_list(lines)))
    return condition(
        fn.length(found).equals(0),
        *(fn.join("\n", found), "\nThe take-over would then delete the owner, and Kubernetes the claim. If the owner "),
        f"is in `helm get manifest`, annotate it {KEEP_ANNOTATION}={KEEP}, or keep it in the chart. Then, or if it is ",
        f"not, annotate the claim {REMOVAL_ANNOTATION}=retain to say that you have checked.",
    )


def _owners_of(live: Expr) -> Expr:
    """Their keys, as if each were in the namespace of the object."""
    reference = variable("reference")
    named: Operand = {
        "apiVersion": reference.attr("apiVersion"),
        "kind": reference.attr("kind"),
        "metadata": {"name": reference.attr("name")},
    }
    key = key_of(literal(named), live.attr("metadata.namespace"))
    return fn.try_(For(reference, in_=live.attr("metadata.ownerReferences")).to_list(key), [])
