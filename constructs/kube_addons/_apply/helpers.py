"""A helper is a resource that names an object and sets none of its fields.

One ``kubectl_manifest`` applies, waits and deletes, and a failure in one of those spoils the others. A helper beside it
takes one such job. Applying a helper to an object that exists changes nothing.
"""

import json

from kube_addons_providers.kubectl import Manifest
from kube_addons_providers.values import Value

from .._objects.objects import Object, make
from .._terraform.templates import template

FIXED_IN_A_HELPER = ("field_manager", "lifecycle.prevent_destroy")
"""A user's overrides must not change these arguments of a helper.

With the object's own field manager a helper would remove every field of the object, and with ``prevent_destroy`` a wait
could not be replaced.
"""


def manifest(body: Value, field_manager: str) -> Manifest:
    """Returns the arguments for a server-side apply that forces conflicts, waits for nothing, and never deletes."""
    return Manifest(
        yaml_body=body,
        server_side_apply=True,
        force_conflicts=True,
        field_manager=template(field_manager),
        validate_schema=False,
        wait_for_rollout=False,
        apply_only=True,
    )


def bare(kube_object: Object) -> Object:
    """Returns the object with only its apiVersion, kind, name and namespace."""
    metadata = kube_object["metadata"]
    return make(kube_object["apiVersion"], kube_object["kind"], metadata["name"], metadata.get("namespace"))


def helper(kube_object: Object) -> Manifest:
    return manifest(template(json.dumps(bare(kube_object))), "kube-addons")
