"""Asks Terraform what a stack has deployed, and how to reach its clusters. It calls none of them."""

import copy
import json
import shutil
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..._stacks.addons import ListedAddon, listed_addons
from ..._stacks.references import reached_from
from ..._stacks.stack import CONFIGURATION_FILE, Stack, blocks
from ..._stacks.terraform import Terraform

_PROBE = "kube_addons_status"
_NOT_FOR_SIGNING_IN = ("github", "gitlab")


@dataclass(frozen=True)
class Deployed:
    """An add-on, with the attributes of each instance of its resources in the state."""

    listed: ListedAddon
    resources: list[Mapping[str, Any]] = field(repr=False)
    is_complete: bool
    """Whether the state has all that a finished deploy leaves in it."""


@dataclass(frozen=True)
class DeployedCluster:
    name: str
    settings: Mapping[str, Any] | None = field(repr=False)
    """Those of its kubectl provider, or None if they depend on something that is not deployed."""
    addons: list[Deployed]


def deployed_clusters(stack: Stack, terraform: Terraform) -> list[DeployedCluster]:
    addons = sorted(listed_addons(stack.configuration.get("variable", {})), key=lambda addon: addon.path)
    clusters = {addon.cluster: addon.cluster_name for addon in addons if addon.resources or addon.objects}
    if not clusters:
        return []
    plan = _plan_probe(stack, terraform, clusters)
    (probe,) = (item["change"] for item in plan["resource_changes"] if item["name"] == _PROBE)
    state = plan.get("prior_state", {}).get("values", {}).get("root_module", {}).get("resources", [])
    instances: dict[str, list[Mapping[str, Any]]] = {}
    for item in state:
        if item["mode"] == "managed":
            instances.setdefault(f"{item['type']}.{item['name']}", []).append(item)
    # A resource with a count may rightly have no instance.
    single = {block.address for block in blocks(stack.configuration) if not block.body.keys() & {"count", "for_each"}}

    def deployed(addon: ListedAddon) -> Deployed:
        addresses = {**addon.objects, **addon.resources}
        found = [item for address in addresses for item in instances.get(address, ())]
        is_complete = single.intersection(addresses) <= instances.keys() and not any(
            item.get("tainted") for item in found
        )
        return Deployed(addon, found, is_complete)

    return [
        DeployedCluster(
            name,
            None
            if "true" in json.dumps(probe["after_unknown"]["input"].get(provider))
            else probe["after"]["input"][provider],
            [deployed(addon) for addon in addons if addon.cluster == provider and (addon.resources or addon.objects)],
        )
        for provider, name in sorted(clusters.items())
    ]


def _plan_probe(stack: Stack, terraform: Terraform, clusters: Collection[str]) -> Any:
    """Plans one more resource, whose input is the providers' settings, and only what that needs.

    So a token that a data source gives is a fresh one. The copy lies beside the stack, so that relative paths hold.
    """
    terraform.init(stack.folder)
    with tempfile.TemporaryDirectory(prefix=".status-", dir=stack.folder.parent) as scratch:
        shutil.copytree(stack.folder, scratch, ignore=shutil.ignore_patterns(".terraform"), dirs_exist_ok=True)
        Path(scratch, CONFIGURATION_FILE).write_text(json.dumps(_with_probe(stack.configuration, clusters)))
        installed = {"TF_DATA_DIR": str((stack.folder / ".terraform").absolute())}
        flags = ("-refresh=false", f"-target=terraform_data.{_PROBE}")
        return replace(terraform, environment=installed).plan(Path(scratch), *flags)


def _with_probe(original: dict[str, Any], clusters: Collection[str]) -> dict[str, Any]:
    # Terraform refuses a target that leaves out a move.
    configuration = {
        key: copy.deepcopy(value) for key, value in original.items() if key not in ("moved", "removed", "import")
    }
    providers = configuration.get("provider", {})
    settings = {".".join(filter(None, ("kubectl", item.get("alias")))): item for item in providers.get("kubectl", [])}
    for item in settings.values():
        # One of them has a guard here, which reads every object.
        item.pop("apply_retry_count", None)
    settings = {provider: item for provider, item in settings.items() if provider in clusters}
    configuration["resource"].setdefault("terraform_data", {})[_PROBE] = {"input": settings}
    # A variable that no cluster's address or credentials come from need not be set, such as one of a Secret.
    others = {name: items for name, items in providers.items() if name not in _NOT_FOR_SIGNING_IN}
    needed = reached_from([settings, others], configuration)
    for name, variable in configuration.get("variable", {}).items():
        if f"var.{name}" not in needed and "default" not in variable:
            configuration["variable"][name] = {
                "default": None,
                **{key: variable[key] for key in variable.keys() - {"validation", "nullable"}},
            }
    return configuration
