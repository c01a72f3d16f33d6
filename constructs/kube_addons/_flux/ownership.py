"""Gives each of Flux's own objects one owner. They are in Git too, and two owners would undo each other's changes.

Terraform is the owner, unless the user brings a kustomization, whose patches only Flux can apply.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kube_addons_providers.elements import Element

from .._kube.bundle import Bundle
from .._kube.identity import SHAREABLE_STAGES, object_key
from .._kube.objects import Object
from .._kube.stubs import declare_stub, in_stage, stub, stub_object, those
from .._options.tokens import is_token
from .._terraform.expressions import Operand, fn, string
from .._terraform.templates import template
from .files import PRUNE_ANNOTATION
from .sync import SyncApi

_FLUX_MANAGER = "kustomize-controller"
ABSORBED_MANAGER = "kubectl-kube-addons"
"""Flux takes over the fields of a manager whose name starts with "kubectl", and can then drop them."""

_APPLY_POLICY = "kustomize.toolkit.fluxcd.io/ssa"
SKIPPED_BY_FLUX = {_APPLY_POLICY: "Ignore"}
"""Flux leaves an object alone that has this annotation in the cluster or in Git."""
SKIP_PATH = f"/metadata/annotations/{_APPLY_POLICY.replace('/', '~1')}"

_SOURCE_KEY = "source.toolkit.fluxcd.io/GitRepository/"
_PLACEHOLDERS: dict[str, Operand] = {
    "provider": "generic",
    "secretRef": {"name": "none"},
    "proxySecretRef": {"name": "none"},
    # No other value of the mode is sure to differ from the one that Flux holds.
    "verify": {"mode": "head", "secretRef": {"name": "none"}},
}


def skip_patch(namespace: str) -> Object:
    """For the root Kustomization. From files that lack the annotation, Flux would bring back what Terraform deleted."""
    return {
        "target": {
            "labelSelector": f"app.kubernetes.io/part-of=flux,app.kubernetes.io/instance={namespace}",
            "annotationSelector": f"{PRUNE_ANNOTATION}=disabled",
        },
        "patch": f"- op: add\n  path: {SKIP_PATH}\n  value: Ignore\n",
    }


def owner_step(kustomization: str | None, api: SyncApi) -> Callable[[Bundle, str, Element], list[Element]]:
    """What follows the apply of each stage."""
    if kustomization is None:
        return _take_from_flux
    # The user's patches may say how the source signs in. And an old Flux refuses the placeholders.
    may_patch_source = is_token(kustomization) or "GitRepository" in kustomization
    return partial(_hand_to_flux, resets_sign_in=api.has_deletion_policy and not may_patch_source)


def _take_from_flux(bundle: Bundle, stage: str, applier: Element) -> list[Element]:
    """A field goes only when no manager owns it. Applying no field in Flux's name gives up all that Flux owns."""
    if stage in SHAREABLE_STAGES:
        return []
    release = replace(stub(in_stage(bundle.facts, stage)), field_manager=template(_FLUX_MANAGER))
    return [declare_stub(bundle.site, f"{bundle.id}_{stage}_owner", release, [applier])]


def _hand_to_flux(bundle: Bundle, stage: str, applier: Element, *, resets_sign_in: bool) -> list[Element]:
    """Sets Flux's default policy, in place of an ``Ignore`` from the time when Terraform was the owner.

    Flux also holds how the source signs in. If a field of the old way stayed, Flux could never fetch the commit that
    drops it. So a first step takes each unused field from Flux with a placeholder, and the second leaves it out.
    """
    site, id = bundle.site, f"{bundle.id}_{stage}"
    step = replace(
        stub(in_stage(bundle.facts, stage)),
        field_manager=template("kube-addons/hand-over"),
        ignore_fields=[template("metadata"), template("spec")],
    )
    steps: list[Element] = []
    unused = _unused_ways_to_sign_in(bundle) if resets_sign_in and stage == "custom" else {}
    if unused:
        sources = those(bundle.facts, lambda fact: fn.startswith(fact.attr("id"), _SOURCE_KEY))
        taking = replace(step, for_each=sources, yaml_body=fn.jsonencode({**stub_object(), "spec": unused}))
        steps.append(declare_stub(site, f"{id}_unused", taking, [applier]))
    # The comment has this step run again whenever the first one does, and when a new removal policy has the
    # provider apply the object's first text.
    policy = fn.jsonencode(stub_object({"annotations": fn.zipmap([_APPLY_POLICY], ["Override"])}))
    handing = replace(step, yaml_body=string(policy, f" # {site.removal.value} {' '.join(unused)}"))
    return [*steps, declare_stub(site, f"{id}_owner", handing, [applier, *steps])]


def _unused_ways_to_sign_in(bundle: Bundle) -> dict[str, Operand]:
    specs = [item["spec"] for item in bundle.local_objects if object_key(item).startswith(_SOURCE_KEY)]
    return {name: value for spec in specs for name, value in _PLACEHOLDERS.items() if name not in spec}
