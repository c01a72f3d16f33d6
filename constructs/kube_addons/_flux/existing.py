"""Stops Flux from taking over a root sync that it did not make, or from leaving its own behind."""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.values import Value

from .._apply.lookups import can_look_up, look_up
from .._apply.owner import Owner
from .._apply.root_sync import folder_name, pin_source, repository_name, same_source
from .._gitops.other_addons import none_also_in_git, of_other_addons
from .._objects.identity import is_cluster_wide, namespace_in
from .._objects.objects import Object
from .._objects.prune_marks import FLUX_PRUNE
from .._terraform.expressions import Expr, For, choose, fn, matches, string, variable
from .._terraform.specs import Block
from .._terraform.templates import condition
from .ownership import SKIP_PATH
from .sources.source import GROUP, Source

# If one of these fields were dropped from the root, Flux would apply something other than it does now.
_SHAPING_FIELDS = ("components", "decryption", "images", "patches", "postBuild", "targetNamespace")


def guard_root(
    owner: Owner, root: Object, source: Source, *, branch: str | None, terraform_owns: bool, take_over: bool
) -> list[Block]:
    namespace, name = root["metadata"]["namespace"], root["metadata"]["name"]
    caveat = "For a new namespace, deploy once without this Flux instead, and then with it."
    guards = (
        [owner.inventory.roots.add("Kustomization", namespace, name, _suspend, caveat=caveat)] if owner.enabled else []
    )
    wanted_repository = repository_name(owner.expression(source.url))
    wanted = _describe(owner.expression(root["spec"]["path"]), wanted_repository)
    # Without a branch, Flux follows tags or an artifact, and a new one is an ordinary upgrade.
    on_branch: list[str | Expr] = [" on ", owner.expression(branch)] if branch else []
    guards.append(pin_source(owner, string(wanted, *on_branch), may_change=take_over or not root["spec"]["prune"]))
    if take_over or not can_look_up(owner, "whether the cluster syncs from somewhere else"):
        return guards
    place = owner.expression(namespace)
    live = look_up(
        owner,
        "live_root",
        crd="kustomizations.kustomize.toolkit.fluxcd.io",
        name=owner.expression(name),
        namespace=place,
    )
    source_name = fn.try_(fn.coalesce(live.attr("spec.sourceRef.name")), owner.expression(name))
    pulled = look_up(owner, "live_source", crd=f"{source.plural}.{GROUP}", name=source_name, namespace=place)
    is_alike = fn.try_(live.attr("spec.sourceRef.kind").equals(source.kind), True)
    # A root whose source is missing is judged by its path alone.
    alike = fn.try_(repository_name(source.address_in(pulled.attr("spec"))), wanted_repository)
    other = fn.try_(string("the ", live.attr("spec.sourceRef.kind"), " ", source_name), "")
    is_ours = owner.local("root_is_ours", owner.inventory.ownership.is_ours_or_absent(live))
    conditions = [
        same_source(
            owner,
            f"Kustomization {namespace}/{name}",
            is_ours=is_ours,
            live=owner.local(
                "live_sync", _describe(fn.try_(live.attr("spec.path"), "."), choose(is_alike, alike, other))
            ),
            wanted=owner.local("wanted_sync", wanted),
        ),
        _none_pruned(owner, live),
    ]
    if terraform_owns:
        # The library's own patch does not count as the app's.
        unset = [field for field in _SHAPING_FIELDS if field not in root["spec"] or field == "patches"]
        dropped = owner.local("dropped_from_root", _set_fields(live, unset))
        conditions.append(
            condition(
                is_ours | fn.length(dropped).equals(0),
                f"The cluster's Kustomization {namespace}/{name} has ",
                fn.join(" and ", dropped),
                f", which {owner.inner_path} would drop. Set the same in FluxSync, or pass the patch as ",
                "kustomization=. To drop it on purpose, deploy once with take_over=True.",
            )
        )
    return [*guards, owner.declare("root_check", TerraformData(lifecycle={"precondition": conditions}))]


def _suspend(namespace: Expr, name: Expr) -> list[str | Value]:
    return ["kubectl patch kustomization ", name, " -n ", namespace, """ --type merge -p '{"spec":{"suspend":true}}'"""]


def _none_pruned(owner: Owner, root: Expr) -> Condition:
    """Returns a condition that no other add-on applies an object that the root's inventory lists.

    Flux prunes what leaves its files, even if Terraform has applied it since.
    """
    keys, entry = of_other_addons(owner, _inventory_id), variable("entry")
    entries = fn.try_(fn.coalesce(root.attr("status.inventory.entries")), [])
    return none_also_in_git(
        owner,
        fn.compact(For(entry, in_=entries).to_list(fn.lookup(keys, entry.attr("id"), ""))),
        f"first annotate it in Git with {FLUX_PRUNE}: disabled, then take it out of Git, and add it to the other "
        "add-on once Flux has synced that.",
    )


def _inventory_id(key: str) -> str:
    group, kind, *_, name = key.split("/")
    namespace = "" if is_cluster_wide(key) else namespace_in(key) or "default"
    return "_".join((namespace, name.replace(":", "__"), "" if group == "core" else group, kind))


def _describe(path: Expr, source: Expr) -> Expr:
    return string(folder_name(path), " of ", source)


def _set_fields(root: Expr, fields: list[str]) -> Expr:
    """Returns those of the fields that the live root sets.

    The provider fills an unset field with nulls, so a field counts as set if it holds a string.
    """
    field, item = variable("field"), variable("item")
    value = root.attr("spec").at(field)
    is_ours = fn.try_(fn.strcontains(item.attr("patch"), SKIP_PATH), False)
    without_own_patch = fn.try_(For(item, in_=value, where=~is_ours).to_list(item), value)
    is_set = matches(r'[:\[]"', fn.jsonencode([without_own_patch]))
    return For(field, in_=fields, where=fn.try_(is_set, False)).to_list(field)
