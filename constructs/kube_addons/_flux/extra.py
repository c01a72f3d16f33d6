"""Applies the Secrets and the ConfigMap that Flux's objects name. They come before the commits that name them."""

from collections.abc import Collection, Sequence

from kube_addons_providers.framework import ITerraformDependable

from .._kube.addon_site import AddonSite
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.identity import NAMESPACE_KEY
from .._kube.objects import Object
from .._kube.stubs import declare_stub, stub
from .._options.tokens import is_token
from .._terraform.site import Dependencies
from .._terraform.templates import template


def apply_extra(
    site: AddonSite,
    objects: Sequence[Object],
    *,
    committed: Sequence[Object],
    foreign_namespaces: Collection[str],
    after: Dependencies,
) -> list[ITerraformDependable]:
    """It also makes their namespaces and the ``committed`` ones, so that an add-on after this one can use them."""
    names = {item["metadata"]["namespace"] for item in objects}
    names |= {
        name for item in committed if item["kind"] == "Namespace" and not is_token(name := item["metadata"]["name"])
    }
    if not names:
        return []
    # The install or Flux brings each namespace only later. A stub makes it, and owns none of its fields.
    header = {"api_version": template("v1"), "namespace": template("")}
    keys = {template(NAMESPACE_KEY + name): header for name in sorted(names - {*foreign_namespaces})}
    before = [site.guards.gate, *site.depends_on, *after]
    early = declare_stub(site, "early_namespaces", stub(site.local("early_namespaces", keys)), before)
    return [early, *apply(Bundle(site, "extra").add_objects(objects), after=[*after, early])]
