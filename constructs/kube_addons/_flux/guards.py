"""Conditions that stop a change which would leak a secret, or have a running Flux delete something."""

from collections.abc import Mapping

from kube_addons_providers.builtin import TerraformData

from .._terraform.site import Site
from .._terraform.templates import condition, interpolate, quote, template
from .files import COMPONENTS_FILE, FILE_IDS, PRUNE_ANNOTATION, SYNC_FILE

_LASTING = quote(
    r"\nkind: (CustomResourceDefinition|Namespace|Kustomization)\nmetadata:\n(?:  .*\n)*?  name: \"?([-.\w]+)"
)


def nothing_sensitive(files: Mapping[str, str]) -> list[dict[str, str]]:
    advice = "would commit a sensitive value to Git. Put it in a Secret, and use substitute_from."
    return [condition(f"!issensitive({content})", f"{name} {advice}") for name, content in files.items()]


def kustomization_is_plain(path: str, current: str) -> dict[str, str]:
    """Flux would prune the user's own resources and undo their patches."""
    other_keys = f'setsubtract(keys(yamldecode({current})), ["apiVersion", "kind", "resources"])'
    other_files = f'setsubtract(yamldecode({current}).resources, ["{COMPONENTS_FILE}", "{SYNC_FILE}"])'
    return condition(
        f"try(length({other_keys}) + length({other_files}) == 0, {current} == null)",
        f"{path} in the repository is customised. Pass its text as kustomization=, or delete it.",
    )


def nothing_lasting_pruned(site: Site, name: str, path: str, current: str, new: str) -> dict[str, str]:
    """What another tool committed lacks the annotation against pruning, so Flux deletes what leaves the file."""
    documents = f'split("\\n---", replace(coalesce({current}, " "), "\\r", ""))'
    exposed = f'[for body in {documents} : body if !strcontains(body, "{PRUNE_ANNOTATION}: disabled")]'
    old_names, new_names = (
        f'[for found in regexall({_LASTING}, {content}) : join(" ", found)]'
        for content in (f'join("\\n", {exposed})', new)
    )
    lost = site.local(f"{FILE_IDS[name]}_pruned", interpolate(f"setsubtract({old_names}, {new_names})"))
    return condition(
        f"length({lost}) == 0",
        f'Overwriting {path} would have Flux prune ${{join(", ", {lost})}}. Deploy once with the components, '
        "namespace and sync name that the file has now.",
    )


def pin_default_path(site: Site, path: str, *, is_default: bool) -> TerraformData:
    """The default path follows the stack's name. If it moved with a rename, Flux would prune every workload."""
    if not is_default:
        return site.declare(TerraformData, "path", input=template(path))
    unchanged = condition(
        f"self.input == {site.expression(path)}",
        f'Flux syncs ${{self.input}}, but the default path is now {template(path)}. Pass path="${{self.input}}".',
    )
    lifecycle = {"ignore_changes": ["input"], "postcondition": [unchanged]}
    return site.declare(TerraformData, "path", input=template(path), lifecycle=lifecycle)
