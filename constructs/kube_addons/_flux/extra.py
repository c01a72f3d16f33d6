"""Applies the Secrets and the ConfigMap that Flux's objects name. They come before the commits that name them."""

from collections.abc import Collection, Sequence

from kube_addons_providers.framework import ITerraformDependable

from .._kube.addon_site import AddonSite
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.identity import NAMESPACE_KEY
from .._kube.objects import Object
from .._kube.stubs import declare_stub, stub
from .._terraform.site import Dependencies
from .._terraform.templates import template


def apply_extra(
    site: AddonSite, objects: Sequence[Object], *, foreign_namespaces: Collection[str], after: Dependencies
) -> list[ITerraformDependable]:
    if not objects:
        return []
    # The install or a commit brings each namespace only later. A stub makes it, and owns none of its fields.
    header = {"api_version": template("v1"), "namespace": template("")}
    names = sorted({item["metadata"]["namespace"] for item in objects} - {*foreign_namespaces})
    namespaces = site.local("early_namespaces", {template(NAMESPACE_KEY + name): header for name in names})
    early = declare_stub(site, "early_namespaces", stub(namespaces), [site.guards.gate, *site.depends_on, *after])
    return apply(Bundle(site, "extra").add_objects(objects), after=[*after, early])
