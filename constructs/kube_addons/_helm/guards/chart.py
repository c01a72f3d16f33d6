"""Stops a plan whose chart would let Helm delete data, which no later plan would show."""

from kube_addons_providers.arguments import Condition

from ..._apply.owner import Owner
from ..._terraform.expressions import Expr, fn, matches
from ..._terraform.templates import condition
from ..rendering import KEEP, KEEP_ANNOTATION, OBJECT, keys_of

_HOLDS_DATA = "^(?:apiextensions.k8s.io/CustomResourceDefinition|core/(?:Namespace|PersistentVolume(?:Claim)?))/"


def nothing_at_risk(owner: Owner, id: str, objects: Expr) -> list[Condition]:
    """``objects`` are those of a rendering with the release's values."""
    goes = ~OBJECT.attr("is_kept")
    keys = owner.local(id, keys_of(objects, goes & matches(_HOLDS_DATA, OBJECT.attr("key"))))
    owners = owner.local(f"{id}_owners", keys_of(objects, goes & OBJECT.attr("deletes_claims")))
    return [
        condition(
            fn.length(keys).equals(0),
            *(f"The chart of {owner.inner_path} holds ", fn.join(", ", keys), ". Helm would delete these, with all "),
            "that is in them, if a later chart lacked them or the release went. Do one of these:\n",
            '  - For CRDs, pass crd_switch="<the dotted value that turns them on>", also with manage_crds=False.\n',
            f"  - Have the chart's values annotate them with {KEEP_ANNOTATION}: {KEEP}, unless they are hooks.\n",
            "  - Have the chart's values leave them out, and declare them in a Manifests.\n",
            "  - To let Helm delete them, pass removal=RemovalPolicy.DESTROY.",
        ),
        condition(
            fn.length(owners).equals(0),
            *(f"In the chart of {owner.inner_path}, ", fn.join(", ", owners), " has Delete in its "),
            "persistentVolumeClaimRetentionPolicy, so its volume claims would go with the release, or with a replica. ",
            "Have the chart's values set whenDeleted and whenScaled to Retain, or agree with ",
            "removal=RemovalPolicy.DESTROY.",
        ),
    ]
