"""Resources that name an object and set none of its fields.

One ``kubectl_manifest`` applies, waits and deletes, and a failure in one of those spoils the others. A stub beside it
takes one such job. Applying a stub to an object that exists changes nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

from kube_addons_providers.elements import SmallDataSource, SmallResource, override_of
from kube_addons_providers.kubectl import Manifest

from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, Operand, choose, fn, variable
from .._terraform.site import Dependencies
from .._terraform.templates import Template, template
from .addon_site import AddonSite

Filter = Callable[[Expr], Expr]
"""Says from an object's facts whether it is meant."""


def those(facts: Expr, is_meant: Filter) -> Expr:
    key, fact = variable("key"), variable("fact")
    return For(key, fact, in_=facts, where=is_meant(fact)).to_map(key, fact)


def in_stage(facts: Expr, stage: str) -> Expr:
    return those(facts, lambda fact: fact.attr("stage").equals(stage))


def namespace_of(fact: Expr) -> Expr:
    return choose(fact.attr("namespace").equals(""), None, fact.attr("namespace"))


def stub_object(metadata: Mapping[str, Operand] | None = None) -> dict[str, Operand]:
    name = fn.try_(EACH_VALUE.attr("name"), fn.regex("[^/]+$", EACH_KEY))
    kind = fn.split("/", EACH_KEY).at(1)
    # The provider cannot plan with a namespace that is unknown, unless the body is too.
    place = {"name": name, "namespace": EACH_VALUE.attr("namespace")}
    return {"apiVersion": EACH_VALUE.attr("api_version"), "kind": kind, "metadata": {**place, **(metadata or {})}}


def stub(facts: Expr) -> Manifest:
    """One for each of these objects. As it stands, it never deletes."""
    return Manifest(
        for_each=facts,
        yaml_body=fn.jsonencode(stub_object()),
        override_namespace=namespace_of(EACH_VALUE),
        server_side_apply=True,
        force_conflicts=True,
        field_manager=template("kube-addons"),
        validate_schema=False,
        wait_for_rollout=False,
        apply_only=True,
    )


def declare_stub(site: AddonSite, id: str, manifest: Manifest, after: Dependencies) -> SmallResource | SmallDataSource:
    """Its id starts with that of the resource which applies the objects: a bundle's and a stage."""

    def namespace() -> str:
        applier = site.elements.get("_".join(id.split("_")[:2]))
        return (applier and override_of(applier, "override_namespace")) or manifest.override_namespace.to_json()

    following = replace(manifest, override_namespace=Template((namespace,)))
    element = site.declare(id, following, provider=site.cluster.provider("kubectl"), depends_on=after)
    # Under the object's own manager a stub would take every field out of it. And a wait has to be replaced.
    element.fixed_arguments = ("field_manager", "lifecycle.prevent_destroy")
    site.helpers.add(id)
    return element
