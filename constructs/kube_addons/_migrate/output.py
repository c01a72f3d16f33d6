"""The files of the new app: main.py, cdktf.json and the state."""

import copy
import json
import re
import uuid
from collections.abc import Sequence
from typing import Any

import kube_addons

from .code import Call, Name, render
from .plan import ModulePlan, Step

STACK = "addons"
STATE_FILE = f"terraform.{STACK}.tfstate"
BLOCKS_FILE = "migration.json"

_CLUSTER = "cluster"
_SOURCES = {"kubectl": "alekc/kubectl", "github": "integrations/github"}
_ALIASES = {"tls": "kube_addons", "github": "flux_github"}


def app_files(plans: Sequence[ModulePlan], cluster: Call, terraform_version: str) -> dict[str, str]:
    steps = [step for plan in plans for step in plan.steps]
    settings = {
        "language": "python",
        "app": "python main.py",
        "projectId": str(uuid.uuid4()),
        "sendCrashReports": "false",
    }
    documents = {"cdktf.json": settings, BLOCKS_FILE: _blocks(steps), STATE_FILE: _state(steps, terraform_version)}
    return {
        "main.py": _main(plans, cluster, needs_kubernetes=any(step.is_forgotten_by_block for step in steps)),
        ".gitignore": "\n".join(
            ["cdktf.out/", "*.tfstate", "*.tfstate.*", *(name for plan in plans for name in plan.secret_files), ""]
        ),
        **{name: json.dumps(document, indent=2) + "\n" for name, document in documents.items()},
        **{name: content for plan in plans for name, content in plan.files.items()},
    }


def _main(plans: Sequence[ModulePlan], cluster: Call, *, needs_kubernetes: bool) -> str:
    stack = Name("stack")
    lines = [
        "app = App()",
        f'stack = TerraformStack(app, "{STACK}")',
        f"cluster = {render(Call(cluster.function, stack, _CLUSTER, **cluster.keywords), used=10)}",
    ]
    for plan in plans:
        lines += ["", render(Call(plan.construct, stack, plan.id, cluster=Name("cluster"), **plan.arguments))]
    lines += [
        "",
        "# Carries the modules' resources over. Keep it until the first deploy has succeeded.",
        f'for kind, blocks in json.loads((HERE / "{BLOCKS_FILE}").read_text()).items():',
        "    stack.add_override(kind, blocks)",
        *(['cluster.provider("kubernetes")'] if needs_kubernetes else []),
        "",
        "app.synth()",
    ]
    body = "\n".join(lines)
    called = set(re.findall(r"\b([A-Z]\w+)[.(]", body))
    names = sorted(called.intersection(kube_addons.__all__))
    listed = (
        ", ".join(names) if len(", ".join(names)) < 75 else "(\n" + "".join(f"    {name},\n" for name in names) + ")"
    )
    framework = ", ".join(sorted(called & {"App", "TerraformStack", "TerraformVariable"}))
    return (
        '"""Cluster add-ons, with the settings that the HCL modules last applied."""\n\n'
        f"import json\nfrom pathlib import Path\n\nfrom cdktf import {framework}\n\n"
        f"from kube_addons import {listed}\n\n"
        f"HERE = Path(__file__).parent\n\n{body}\n"
    )


def _blocks(steps: Sequence[Step]) -> dict[str, list[dict[str, Any]]]:
    # A removed block names a module without its instance key.
    forgotten = [
        re.sub(r'\[(?:\d+|"(?:[^"\\]|\\.)*")\]', "", step.entry.resource_address)
        for step in steps
        if step.is_forgotten_by_block
    ]
    blocks: dict[str, list[dict[str, Any]]] = {
        "moved": [{"from": step.entry.address, "to": step.new_address} for step in steps if step.action == "move"],
        "removed": [{"from": address, "lifecycle": {"destroy": False}} for address in dict.fromkeys(forgotten)],
        "import": [
            {"to": step.new_address, "id": step.import_id, "provider": f"kubernetes.{_CLUSTER}"}
            for step in steps
            if step.action == "import"
        ],
    }
    return {kind: items for kind, items in blocks.items() if items}


def _state(steps: Sequence[Step], terraform_version: str) -> dict[str, Any]:
    resources: dict[str, dict[str, Any]] = {}
    for step in steps:
        if step.action == "move" or step.is_forgotten_by_block:
            old = step.entry.resource
            resource = resources.setdefault(
                step.entry.resource_address, {**old, "provider": _provider(old), "instances": []}
            )
            resource["instances"].append(_instance(step.entry.instance))
    return {
        "version": 4,
        "terraform_version": terraform_version,
        "serial": 1,
        "lineage": str(uuid.uuid4()),
        "outputs": {},
        "resources": list(resources.values()),
    }


def _provider(resource: dict[str, Any]) -> str:
    name = resource["type"].partition("_")[0]
    registry = "registry.opentofu.org" if "registry.opentofu.org" in resource["provider"] else "registry.terraform.io"
    source = _SOURCES.get(name, f"hashicorp/{name}")
    return f'provider["{registry}/{source}"].{_ALIASES.get(name, _CLUSTER)}'


def _instance(old: dict[str, Any]) -> dict[str, Any]:
    # A taint would have the first deploy replace the object.
    instance = {
        key: copy.deepcopy(value)
        for key, value in old.items()
        if key not in ("dependencies", "status", "create_before_destroy")
    }
    # So that no slip before the first deploy deletes an object or a repository.
    for safety in {"apply_only", "archive_on_destroy"} & instance["attributes"].keys():
        instance["attributes"][safety] = True
    return instance
