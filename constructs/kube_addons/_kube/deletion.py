"""Whether an object is deleted when it leaves the app, and by which resource."""

import json
from dataclasses import replace

from kube_addons_providers.elements import Element, override_of
from kube_addons_providers.kubectl import Manifest

from .._terraform.expressions import EACH_VALUE, Expr, choose, fn, literal, matches
from .addon_site import AddonSite
from .removal import RemovalPolicy
from .stubs import declare_stub, in_stage, stub, those

# The kinds that have had one apiVersion since Kubernetes 1.25.
ONE_VERSION = (
    "^(?:core/|apps/|batch/|policy/|(?:apiextensions|apiregistration|rbac.authorization).k8s.io/"
    "|networking.k8s.io/(?:NetworkPolicy|Ingress|IngressClass)/|scheduling.k8s.io/PriorityClass/"
    "|storage.k8s.io/(?:StorageClass|CSIDriver)/"
    "|admissionregistration.k8s.io/[A-Za-z]+WebhookConfiguration/)"
)


def is_retained(site: AddonSite, stage: str, fact: Expr) -> Expr:
    """What two add-ons declare always is, since one of them may drop it while the other needs it."""
    by_policy = literal(site.removal is RemovalPolicy.RETAIN and stage not in ("config", "workloads"))
    if site.removal is RemovalPolicy.RETAIN and stage == "config":
        by_policy = fn.startswith(fact.attr("id"), "core/PersistentVolume")
    own = fn.try_(fact.attr("removal"), "")
    by_either = choose(own.equals(""), by_policy, own.equals(RemovalPolicy.RETAIN.value))
    return by_either | fn.contains(site.guards.shared, fact.attr("id"))


def with_deletion(manifest: Manifest, site: AddonSite, stage: str, fact: Expr) -> Manifest:
    """``apply_only`` has the provider forget an object and not delete it."""
    keeps = is_retained(site, stage, fact) | _may_change_version(fact)
    return _deleting(manifest, stage, site.removal, unless=keeps)


def declare_deleters(site: AddonSite, id: str, stage: str, facts: Expr, applier: Element) -> Element:
    """The provider deletes and makes again an object whose apiVersion changes.

    So the resource that applies such a kind never deletes. A stub does, which keeps the version that it began with.
    """
    # A user's override on the applier is still what keeps an object.
    is_overridden = Expr((lambda: json.dumps(override_of(applier, "apply_only") is True),))
    objects = those(in_stage(facts, stage), _may_change_version)
    deleter = replace(stub(objects), lifecycle={"ignore_changes": ["yaml_body"]})
    keeps = is_retained(site, stage, EACH_VALUE) | is_overridden
    return declare_stub(site, f"{id}_deletion", _deleting(deleter, stage, site.removal, unless=keeps), [applier])


def _may_change_version(fact: Expr) -> Expr:
    return ~matches(ONE_VERSION, fact.attr("id"))


def _deleting(manifest: Manifest, stage: str, removal: RemovalPolicy, *, unless: Expr) -> Manifest:
    """``wait`` has the provider wait until an object is gone."""
    if stage == "workloads":
        # Waiting for the Pods to go means that no controller sees what is deleted after it.
        return replace(manifest, apply_only=unless, wait=True)
    if stage == "config" or removal is RemovalPolicy.RETAIN:
        return replace(manifest, apply_only=unless)
    return replace(manifest, apply_only=unless, wait=True, delete_cascade="Background")
