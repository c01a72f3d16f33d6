"""Builds the ConfigMaps in which a deploy lists what it holds. All are in one namespace, where a plan reads them."""

from collections.abc import Sequence

from kube_addons_providers.kubectl import Manifest

from .._options import hints
from .._options.kinds import DnsLabel
from .._terraform.expressions import Expr, Operand, fn
from .body import APPLIED, revision_of
from .helpers import manifest
from .owner import Owner

NAMESPACE_CONTEXT = "kube-addons:inventory-namespace"


def inventory_namespace(owner: Owner) -> str:
    namespace = owner.node.try_get_context(NAMESPACE_CONTEXT) or "default"
    hints.check(f"the context {NAMESPACE_CONTEXT}", namespace, DnsLabel)
    return str(namespace)


def inventory_map(
    owner: Owner, name: Operand, data: Expr, *, label: str, part: str, annotations: Sequence[str | Expr] = ()
) -> Manifest:
    """Returns the arguments that apply one part of a ConfigMap. Each ``part`` has a field manager of its own."""
    keys = [*annotations, revision_of(fn.jsonencode(data))]
    metadata: Operand = {
        "name": name,
        "namespace": inventory_namespace(owner),
        "labels": fn.zipmap([label], ["true"]),
        "annotations": fn.zipmap(keys, [APPLIED] * len(keys)),
    }
    body = fn.yamlencode({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
    return manifest(body, f"kube-addons/{part}")
