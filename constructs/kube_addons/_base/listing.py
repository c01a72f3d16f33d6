"""Lists the add-ons of a stack, and the resources of each, for the commands.

No address names an add-on. The list is the default of a variable, because that is in a plan's JSON too, and changing
it plans no change.
"""

from weakref import WeakKeyDictionary

from kube_addons_providers.elements import LateBlocks, address
from kube_addons_providers.framework import TerraformResource, TerraformStack
from kube_addons_providers.values import to_json

from .._apply.owner import Owner
from .._terraform.naming import LISTING

_addons: WeakKeyDictionary[TerraformStack, list[tuple[Owner, str]]] = WeakKeyDictionary()


def list_addon(owner: Owner, type_name: str) -> None:
    if owner.stack not in _addons:
        addons = _addons[owner.stack] = []
        description = "Do not set this. It lists the add-ons for the kube-addons command."
        LateBlocks(
            owner.stack,
            "kube-addons-listing",
            lambda: {
                "variable": {LISTING: {"description": description, "default": [_entry(*item) for item in addons]}}
            },
        )
    _addons[owner.stack].append((owner, type_name))


def _entry(owner: Owner, type_name: str) -> dict[str, object]:
    return {
        "path": owner.inner_path,
        "type": type_name,
        "cluster": ".".join(filter(None, ("kubectl", owner.cluster.provider("kubectl").alias))),
        "cluster_name": owner.inventory.name,
        "objects": {address(item.applier): key for key, item in owner.objects.items()},
        "resources": {address(item): id for id, item in owner.elements.items() if isinstance(item, TerraformResource)},
        "expects": to_json(owner.expects),
    }


def addons_of(stack: TerraformStack) -> list[Owner]:
    return [owner for owner, _ in _addons.get(stack, ())]
