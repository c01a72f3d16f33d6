"""Reads what a cluster already holds. The kubectl provider cannot, so the kubernetes provider does."""

from kube_addons_providers.framework import TerraformProvider
from kube_addons_providers.kubernetes_lookups import DataResources

from .._terraform.blocks import Dependencies, reference
from .._terraform.expressions import Expr, For, Operand, choose, fn, literal, string, variable
from .._terraform.memory import PLAN_TIME
from .owner import Owner

_CRD_VERSION, _CRD_KIND = "apiextensions.k8s.io/v1", "CustomResourceDefinition"


def can_look_up(owner: Owner, purpose: str) -> bool:
    if owner.cluster.settings is None and "kubernetes" not in owner.cluster.providers:
        owner.warn(f"Nothing checks {purpose}. For that, pass kubernetes= to Cluster.from_providers.")
        return False
    return True


def provider_of(owner: Owner) -> TerraformProvider:
    return owner.cluster.lookup_provider(owner.inventory.connection.empty_once_connected)


def once_reachable(owner: Owner) -> Dependencies:
    """Of the user's own provider nothing is known, so the first deploy reads only once the cluster is there."""
    return [owner.inventory.connection.gate] if owner.cluster.settings is None else []


def look_up(owner: Owner, id: str, *, crd: str, name: Operand, namespace: Expr | None = None) -> Expr:
    """The custom resource, or null if it or its CRD does not exist."""
    # This empty string puts the reads off until the apply if the cluster cannot be reached before.
    crd_name = string(crd, owner.inventory.connection.empty_once_connected)
    listed, item = _list(owner, f"{id}_crd", literal(_CRD_VERSION), literal(_CRD_KIND), crd_name), variable("item")
    # A CRD that this very apply has made holds nothing yet, and the provider may not have learned of its kind.
    is_older = fn.timecmp(item.attr("metadata.creationTimestamp"), PLAN_TIME).at_most(0)
    definitions = owner.local(f"{id}_crds", For(item, in_=listed, where=is_older).to_list(item))
    definition, version = definitions.at(0).attr("spec"), variable("version")
    stored = For(version, in_=definition.attr("versions"), where=version.attr("storage")).to_list(version.attr("name"))
    # The provider fails on a kind that the cluster lacks. Without the CRD, this asks for a CRD that does not exist.
    api_version = fn.try_(string(definition.attr("group"), "/", stored.at(0)), _CRD_VERSION)
    kind = fn.try_(definition.attr("names.kind"), _CRD_KIND)
    wanted = choose(fn.length(definitions).above(0), name, "none")
    return owner.local(id, fn.one(_list(owner, id, api_version, kind, wanted, namespace)))


def _list(owner: Owner, id: str, api_version: Expr, kind: Expr, name: Expr, namespace: Expr | None = None) -> Expr:
    after = [*owner.depends_on, *once_reachable(owner)]
    selector = string("metadata.name=", name)
    lookup = DataResources(api_version=api_version, kind=kind, namespace=namespace, field_selector=selector)
    return reference(owner.declare(id, lookup, provider=provider_of(owner), depends_on=after)).attr("objects")
