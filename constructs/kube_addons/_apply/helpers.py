"""Helpers: resources that name an object and set none of its fields.

One ``kubectl_manifest`` applies, waits and deletes, and a failure in one of those spoils the others. A helper beside it
takes one such job. Applying a helper to an object that exists changes nothing.
"""

import json

from kube_addons_providers.kubectl import Manifest
from kube_addons_providers.values import Value

from .._objects.objects import Object, make
from .._terraform.templates import template

FIXED_IN_A_HELPER = ("field_manager", "lifecycle.prevent_destroy")
"""No override reaches these. Under the object's own manager a helper would take every field out of it, and a wait has
to be replaced."""


def manifest(body: Value, field_manager: str) -> Manifest:
    """A server-side apply that takes what it needs from other managers, waits for nothing, and never deletes."""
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
    """The object with nothing but its name."""
    metadata = kube_object["metadata"]
    return make(kube_object["apiVersion"], kube_object["kind"], metadata["name"], metadata.get("namespace"))


def helper(kube_object: Object) -> Manifest:
    return manifest(template(json.dumps(bare(kube_object))), "kube-addons")
