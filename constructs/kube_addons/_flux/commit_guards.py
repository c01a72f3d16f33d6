"""Conditions that stop a commit which would leak a secret, or have a running Flux delete something."""

from collections.abc import Mapping

from .._core.site import Site
from .._core.text import condition, interpolate, quote
from .files import COMPONENTS_FILE, PRUNE_ANNOTATION, SYNC_FILE

_LASTING_NAME = quote(r"\nkind: (?:CustomResourceDefinition|Namespace)\nmetadata:\n(?:  .*\n)*?  name: \"?([-.\w]+)")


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


def no_crd_or_namespace_pruned(site: Site, path: str, current: str, new: str) -> dict[str, str]:
    """What another tool committed lacks the annotation against pruning, so Flux deletes what leaves the file."""
    text = f'replace(coalesce({current}, " "), "\\r", "")'
    names = [f"flatten(regexall({_LASTING_NAME}, {content}))" for content in (text, new)]
    protected = f'strcontains({text}, "{PRUNE_ANNOTATION}: disabled")'
    lost = site.local("pruned", interpolate(f"[for name in setsubtract({', '.join(names)}) : name if !{protected}]"))
    return condition(
        f"length({lost}) == 0",
        f'Overwriting {path} would have Flux prune ${{join(", ", {lost})}}. Deploy once with the components and '
        "namespace that the file has now; after that, dropping them is safe.",
    )
