"""Marks the objects that Flux must keep when they leave Git, so that the removal policy holds there too."""

import re

from ..._objects.identity import object_key, stage_of
from ..._objects.objects import Object, annotated, annotations_of
from ..._objects.prune_marks import FLUX_PRUNE
from ..._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._options.tokens import is_token

# To prune a HelmRelease is to uninstall it, with whatever claims and CRDs its chart has.
_HOLDS_DATA = (
    r"core/(?:Namespace|PersistentVolume|PersistentVolumeClaim)/|apiextensions.k8s.io/|helm.toolkit.fluxcd.io/"
)
_KUSTOMIZATION_KEY = "kustomize.toolkit.fluxcd.io/Kustomization/"


def kept_by_policy(item: Object, removal: RemovalPolicy) -> Object:
    own = annotations_of(item).get(REMOVAL_ANNOTATION)
    if (own or removal.value) == RemovalPolicy.DESTROY.value:
        return item
    if _takes_workloads_along(item):
        item = {**item, "spec": {"deletionPolicy": "Orphan", **item["spec"]}}
    return annotated(item, {FLUX_PRUNE: "disabled"}) if own or _holds_data(item) else item


def _holds_data(item: Object) -> bool:
    """Tells whether pruning the object may lose data.

    A custom resource may own anything, as a database owns its claims, so each counts unless it is of one of Flux's own
    kinds, which are known.
    """
    key = object_key(item)
    return bool(re.match(_HOLDS_DATA, key)) or (stage_of(key) == "custom" and ".toolkit.fluxcd.io/" not in key)


def _takes_workloads_along(item: Object) -> bool:
    spec = item.get("spec")
    is_readable = isinstance(spec, dict) and not is_token(spec)
    return object_key(item).startswith(_KUSTOMIZATION_KEY) and is_readable and "deletionPolicy" not in item["spec"]
