"""Follows the CRDs of a chart from release 0.3.0, where they were instances of one resource of the Helm release:

kubectl_manifest.prod__Release__shop__shop___crds["widgets.example.com"]
"""

from .._apply.owner import Owner
from .._objects.identity import CRD_KEY
from .._objects.removal import RemovalPolicy
from .._terraform.expressions import string
from .._terraform.model import Draft


def follow_crds(owner: Owner, draft: Draft) -> None:
    """Moves each CRD to its own address, and lets go of the rest. A disabled add-on's may go, by its policy."""
    if owner.release is None or not (owner.enabled or owner.removal is RemovalPolicy.RETAIN):
        return
    earlier = f"kubectl_manifest.{owner.resource_name('crds')}"
    for key, item in owner.objects.items():
        # A CRD that another add-on declares first gets its resource from there.
        if item.is_of_a_chart and item.path == owner.path:
            draft.move(f"{earlier}[{string(key.removeprefix(CRD_KEY)).code}]", item.applier.address)
    draft.forget(earlier)
