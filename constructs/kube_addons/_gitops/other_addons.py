"""Lists the objects of a cluster's other add-ons that an engine's root would prune if it had them too."""

from collections.abc import Callable

from kube_addons_providers.arguments import Condition

from .._apply.owner import Owner
from .._objects.identity import SHAREABLE_STAGES
from .._objects.removal import RemovalPolicy
from .._terraform.expressions import Expr
from .._terraform.model import Draft
from .._terraform.templates import none_listed


class _Roots(dict[Owner, Callable[[str], str]]):
    def finish(self, draft: Draft) -> None:
        for owner, id_of in self.items():
            others = (item for key, item in owner.inventory.objects.items() if key not in owner.objects)
            # Under the default policy, the files tell the engine to keep a namespace or CRD.
            at_risk = (
                item for item in others if item.stage not in SHAREABLE_STAGES or owner.removal is RemovalPolicy.DESTROY
            )
            owner.data("of_other_addons", {id_of(item.key): item.key for item in at_risk})


def of_other_addons(engine: Owner, id_of: Callable[[str], str]) -> Expr:
    """Returns a map to the key of each such object, from the id that ``id_of`` makes of that key."""
    engine.inventory.parts.of(_Roots)[engine] = id_of
    return engine.planned("of_other_addons")


def none_also_in_git(engine: Owner, keys: Expr, steps: str) -> Condition:
    """``keys`` lists those of these objects that the root has. ``steps`` says how one goes to Terraform."""
    return none_listed(
        engine.local("also_in_git", keys),
        f"{engine.inner_path} applies ",
        f" from Git, and Terraform would apply it too. To hand it to Terraform, {steps}",
    )
