"""Stops a take-over in which Kubernetes could delete a claim along with an object that only the old release has.

The claim policy cannot know such an owner. ``cluster.py`` explains ``declared`` and ``written``.
"""

from kube_addons_providers.arguments import Condition

from ..._apply.owner import Owner
from ..._objects.charts.objects import KEEP, KEEP_ANNOTATION
from ..._objects.identity import CLUSTER_WIDE
from ..._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._terraform.expressions import Expr, For, fn, string, variable
from ..._terraform.templates import condition
from ..keys import key_of, key_of_live

_ID, _RELEASE, _KEY, _CLAIM = map(variable, ("id", "release", "key", "claim"))


def no_owner_unknown(owner: Owner, declared: Expr, written: Expr, claims: Expr) -> Condition:
    """A release that is taken over has no inventory yet, so an owner that its new chart lacks may be one that goes."""
    has_policy = fn.can(_CLAIM.attr("metadata.annotations").at(REMOVAL_ANNOTATION))
    seen_as = fn.setintersection(_RELEASE.attr("seen"), [_KEY, fn.replace(_KEY, f"/{CLUSTER_WIDE}[^/]+//", "$1")])
    unknown = For(_KEY, in_=_owners_of(_CLAIM), where=~fn.startswith(_KEY, "core/Pod/") & fn.length(seen_as).equals(0))
    is_beside = _CLAIM.attr("metadata.namespace").equals(fn.split("/", _ID).at(0))
    lines = For(_CLAIM, in_=claims, where=is_beside & ~has_policy).to_list(
        unknown.to_list(string(key_of_live(_CLAIM), " belongs to ", _KEY, ", which ", _ID, " may hold."))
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
