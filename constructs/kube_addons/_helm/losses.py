"""Says what Helm could delete, with all that is in it, and no plan would show."""

from kube_addons_providers.arguments import Condition

from .._apply.owner import Owner
from .._terraform.expressions import Expr, fn
from .._terraform.templates import condition
from .release import Release
from .rendering import KEEP, KEEP_ANNOTATION, lasting_objects, not_kept

_ANNOTATION = f"{KEEP_ANNOTATION}: {KEEP}"
_LOSS = "Helm would delete these, with all that is in them, if a later chart lacked them or the release went."


def nothing_at_risk(owner: Owner, id: str, objects: Expr) -> Condition:
    """``objects`` are those of a rendering with the release's values."""
    keys = owner.local(id, not_kept(objects))
    return condition(
        fn.length(keys).equals(0),
        *(f"The chart of {owner.inner_path} holds ", fn.join(", ", keys), f". {_LOSS} Do one of these:\n"),
        '  - For CRDs, pass crd_switch="<the dotted value that turns them on>".\n',
        f"  - Have the chart's values annotate them with {_ANNOTATION}. A hook ignores that.\n",
        "  - Have the chart's values leave them out, and declare them in a Manifests.\n",
        "  - To let Helm delete them, pass removal=RemovalPolicy.DESTROY.",
    )


def warn_of_risk(owner: Owner, release: Release, rendering: Expr) -> None:
    """For an add-on whose released apps have to go on planning."""
    keys = owner.local("at_risk", not_kept(lasting_objects(rendering, owner.expression(release.namespace))))
    advice = f"Have the chart annotate them with {_ANNOTATION}, and deploy that before you move them out of it."
    holds = fn.length(keys).equals(0)
    owner.warn_unless(
        "keeps_its_objects",
        condition(holds, f"The chart of {owner.inner_path} holds ", fn.join(", ", keys), f". {_LOSS} {advice}"),
    )
