"""Stops Flux from taking over a root sync that it did not make, or from leaving its own behind."""

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from .._kube.bundle import Bundle
from .._kube.lookups import can_look_up, look_up
from .._kube.root_sync import (
    FIRST_NAME,
    FIRST_NAMESPACE,
    folder_name,
    is_ours_or_absent,
    pin_name,
    repository_name,
    same_source,
)
from .._terraform.expressions import Expr, For, choose, fn, matches, string, variable
from .._terraform.templates import condition
from .ownership import SKIP_PATH
from .sources.source import GROUP, Source

# Without one of these, Flux would apply something else than it does now.
_SHAPING_FIELDS = ("components", "decryption", "images", "patches", "postBuild", "targetNamespace")


def guard_root(sync: Bundle, source: Source, *, terraform_owns: bool, take_over: bool) -> list[Element]:
    site, root = sync.site, sync.local_objects[-1]
    namespace, name = root["metadata"]["namespace"], root["metadata"]["name"]
    suspend = ("kubectl patch kustomization ", FIRST_NAME, " -n ", FIRST_NAMESPACE)
    guards = [
        pin_name(site, "Kustomization", namespace, name, *suspend, """ --type merge -p '{"spec":{"suspend":true}}'""")
    ]
    if take_over or not can_look_up(site, "whether the cluster syncs from somewhere else"):
        return guards
    place = site.expression(namespace)
    live = look_up(
        site, "live_root", crd="kustomizations.kustomize.toolkit.fluxcd.io", name=site.expression(name), namespace=place
    )
    source_name = fn.try_(fn.coalesce(live.attr("spec.sourceRef.name")), site.expression(name))
    pulled = look_up(site, "live_source", crd=f"{source.plural}.{GROUP}", name=source_name, namespace=place)
    wanted_repository = repository_name(site.expression(source.url))
    is_alike = fn.try_(live.attr("spec.sourceRef.kind").equals(source.kind), True)
    # A root whose source is missing is judged by its path alone.
    alike = fn.try_(repository_name(source.address_in(pulled.attr("spec"))), wanted_repository)
    other = fn.try_(string("the ", live.attr("spec.sourceRef.kind"), " ", source_name), "")
    is_ours = site.local("root_is_ours", is_ours_or_absent(live, sync))
    conditions = [
        same_source(
            site,
            f"Kustomization {namespace}/{name}",
            is_ours=is_ours,
            live=site.local(
                "live_sync", _describe(fn.try_(live.attr("spec.path"), "."), choose(is_alike, alike, other))
            ),
            wanted=site.local("wanted_sync", _describe(site.expression(root["spec"]["path"]), wanted_repository)),
        )
    ]
    if terraform_owns:
        # The library's own patch does not count as the app's.
        unset = [field for field in _SHAPING_FIELDS if field not in root["spec"] or field == "patches"]
        dropped = site.local("dropped_from_root", _set_fields(live, unset))
        conditions.append(
            condition(
                is_ours | fn.length(dropped).equals(0),
                f"The cluster's Kustomization {namespace}/{name} has ",
                fn.join(" and ", dropped),
                f", which {site.inner_path} would drop. Set the same in FluxSync, or pass the patch as ",
                "kustomization=. To drop it on purpose, deploy once with take_over=True.",
            )
        )
    return [*guards, site.declare("root_check", TerraformData(lifecycle={"precondition": conditions}))]


def _describe(path: Expr, source: Expr) -> Expr:
    return string(folder_name(path), " of ", source)


def _set_fields(root: Expr, fields: list[str]) -> Expr:
    """The provider fills a field that is not set with nulls, so a set one is one that holds a string."""
    field, item = variable("field"), variable("item")
    value = root.attr("spec").at(field)
    is_ours = fn.try_(fn.strcontains(item.attr("patch"), SKIP_PATH), False)
    without_own_patch = fn.try_(For(item, in_=value, where=~is_ours).to_list(item), value)
    is_set = matches(r'[:\[]"', fn.jsonencode([without_own_patch]))
    return For(field, in_=fields, where=fn.try_(is_set, False)).to_list(field)
