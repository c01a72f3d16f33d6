"""Gives each of Flux's own objects one owner. They are in Git too, and two owners would undo each other's changes.

Terraform is the owner, unless the user brings a kustomization, whose patches only Flux can apply.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from kube_addons_providers.kubectl import Manifest

from .._apply.helpers import bare, helper
from .._apply.resource import ObjectResource
from .._objects.objects import Object, annotated
from .._objects.prune_marks import FLUX_PRUNE
from .._options.tokens import is_token
from .._terraform.templates import template
from .install.releases import SyncApi

_FLUX_MANAGER = "kustomize-controller"
ABSORBED_MANAGER = "kubectl-kube-addons"
"""Flux takes over the fields of a manager whose name starts with "kubectl", and can then drop them."""

_APPLY_POLICY = "kustomize.toolkit.fluxcd.io/ssa"
SKIPPED_BY_FLUX = {_APPLY_POLICY: "Ignore"}
"""Flux leaves an object alone that has this annotation in the cluster or in Git."""
SKIP_PATH = f"/metadata/annotations/{_APPLY_POLICY.replace('/', '~1')}"

# An option or a patch can drop a field from these kinds. The lists of the other kinds are replaced whole.
_WITH_OPTIONAL_FIELDS = ("apps/", "core/ServiceAccount/", "source.toolkit.fluxcd.io/", "kustomize.toolkit.fluxcd.io/")
_SOURCE_KEY = "source.toolkit.fluxcd.io/GitRepository/"
_PLACEHOLDERS: dict[str, object] = {
    "provider": "generic",
    "secretRef": {"name": "none"},
    "proxySecretRef": {"name": "none"},
    # No other value of the mode is sure to differ from the one that Flux holds.
    "verify": {"mode": "head", "secretRef": {"name": "none"}},
}


def skip_patch(namespace: str) -> Object:
    """Returns the patch that makes the root Kustomization skip Flux's own objects.

    Without it, Flux would bring back what Terraform deleted, from files that lack the annotation.
    """
    return {
        "target": {
            "labelSelector": f"app.kubernetes.io/part-of=flux,app.kubernetes.io/instance={namespace}",
            "annotationSelector": f"{FLUX_PRUNE}=disabled",
        },
        "patch": f"- op: add\n  path: {SKIP_PATH}\n  value: Ignore\n",
    }


def owner_step(kustomization: str | None, api: SyncApi) -> Callable[[ObjectResource], None]:
    """Returns the step that follows the apply of each object, and gives it to Terraform or to Flux."""
    if kustomization is None:
        return _take_from_flux
    # The user's patches may say how the source signs in. And an old Flux refuses the placeholders.
    may_patch_source = is_token(kustomization) or "GitRepository" in kustomization
    return partial(_hand_to_flux, resets_sign_in=api.has_deletion_policy and not may_patch_source)


def _take_from_flux(resource: ObjectResource) -> None:
    """Makes Flux give up its fields of the object, by applying no field in Flux's name.

    That is needed since a field is removed only when no manager owns it.
    """
    if not resource.key.startswith(_WITH_OPTIONAL_FIELDS):
        return
    # No helper applies a field, so one that the object already has can do this.
    helpers = (item for item in resource.helpers.values() if isinstance(item.arguments, Manifest))
    step = next(helpers, None) or resource.add_helper("owner", helper(resource.object))
    step.arguments = replace(cast(Manifest, step.arguments), field_manager=template(_FLUX_MANAGER))


def _hand_to_flux(resource: ObjectResource, *, resets_sign_in: bool) -> None:
    """Sets Flux's default policy, in place of an ``Ignore`` from the time when Terraform was the owner.

    Flux also holds how the source signs in. If a field of the old way stayed, Flux could never fetch the commit that
    drops it. So a first step takes each unused field from Flux with a placeholder, and the second leaves it out.
    """
    step = replace(
        helper(resource.object),
        field_manager=template("kube-addons/hand-over"),
        ignore_fields=[template("metadata"), template("spec")],
    )
    is_reset = resets_sign_in and resource.key.startswith(_SOURCE_KEY)
    unused = {name: value for name, value in _PLACEHOLDERS.items() if is_reset and name not in resource.object["spec"]}
    taking = replace(step, yaml_body=template(json.dumps({**bare(resource.object), "spec": unused})))
    first = [resource.add_helper("unused", taking)] if unused else []
    # The comment has this step run again whenever the first one does, and when a new removal policy has the
    # provider apply the object's first text.
    policy = json.dumps(annotated(bare(resource.object), {_APPLY_POLICY: "Override"}))
    comment = f" # {resource.settings.policy.value} {' '.join(unused)}"
    resource.add_helper("owner", replace(step, yaml_body=template(policy + comment)), first)
