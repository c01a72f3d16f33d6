"""What a release promises: its names, signatures and Terraform addresses. Each file here may only grow."""

import inspect
import json
import os
import re
import shutil
from pathlib import Path

import kube_addons
from kube_addons import sandbox
from kube_addons.sandbox._toolchain import CDKTF_CLI_VERSION

from ..support import samples
from ..support.apps import PROJECT, run_app, synth

PINNED = Path(__file__).parents[1] / "fixtures/contract"


def assert_pinned(name, lines):
    if os.environ.get("UPDATE_CONTRACT"):
        (PINNED / name).write_text("\n".join(lines) + "\n")
    assert lines == (PINNED / name).read_text().splitlines()


def describe(name, function):
    parameters = [
        item
        for item in inspect.signature(function).parameters.values()
        if item.name != "self" and not item.name.startswith("_")
    ]
    for item in parameters:
        default = "" if item.default is item.empty else "=" + re.sub(r"<function.*", "<function>", repr(item.default))
        yield f"{name}({'*' if item.kind is item.KEYWORD_ONLY else ''}{item.name}{default})"
    yield name


def public_api(module):
    for name in module.__all__:
        value = getattr(module, name)
        made_by_factories = name in (
            "Cluster",
            "GitAuth",
            "HelmChart",
            "ManifestSource",
            "RemovalPolicy",
        ) or name.endswith("Error")
        yield from [name] if made_by_factories else describe(name, value)
        for owner in (base for base in getattr(value, "__mro__", ()) if base.__module__.startswith("kube_addons")):
            members = {*vars(owner), *inspect.get_annotations(owner)} - set(getattr(owner, "__dataclass_fields__", ()))
            for member in sorted(member for member in members if not member.startswith("_")):
                found = getattr(owner, member, None)
                yield from describe(f"{name}.{member}", found) if inspect.isfunction(found) else [f"{name}.{member}"]


def test_exported_names_and_signatures():
    assert_pinned("api.txt", [*public_api(kube_addons), *(f"sandbox.{line}" for line in public_api(sandbox))])


def test_every_address_of_the_reference_app(rig, tmp_path):
    samples.serve_upstream(rig.mirror)
    addresses = []
    for name, configuration in sorted(run_app(PROJECT / "main.py", tmp_path / "out").items()):
        workspace = rig.sandbox.workspace()
        workspace.load(configuration)
        addresses += sorted(f"{name}: {change.address}" for change in workspace.plan().changes)
    assert_pinned("addresses.txt", addresses)


def test_synth_needs_only_python_and_node_and_gives_the_same_bytes(toolchain, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/node").symlink_to(shutil.which("node"))
    outputs = []
    for seed in ("1", "2"):
        stacks = run_app(PROJECT / "main.py", tmp_path / seed, PATH=str(tmp_path / "bin"), PYTHONHASHSEED=seed)
        outputs.append({name: (tmp_path / seed / "stacks" / name / "cdk.tf.json").read_bytes() for name in stacks})
    assert outputs[0] == outputs[1]
    assert sorted(stacks) == ["calico", "config-sync", "flux", "helm-operator"]
    assert not re.search(rb'"(provisioner|null_resource|external|kubernetes_manifest)"', b"".join(outputs[0].values()))
    assert stacks["flux"]["terraform"]["required_providers"] == {
        "github": {"source": "integrations/github", "version": ">= 5.45.0, < 6.10.0"},
        "http": {"source": "hashicorp/http", "version": "~> 3.6"},
        "kubectl": {"source": "alekc/kubectl", "version": "~> 2.1.3"},
        "tls": {"source": "hashicorp/tls", "version": "4.1.0"},
    }


def test_the_sandbox_installs_the_cdktf_cli_of_package_json():
    assert json.loads((PROJECT / "package.json").read_text())["devDependencies"] == {"cdktf-cli": CDKTF_CLI_VERSION}


def test_an_override_wins_over_what_the_add_on_sets():
    def app(stack, cluster):
        flux = kube_addons.Flux(stack, "flux", cluster=cluster)
        flux.resources["install_workloads"].add_override("force_conflicts", False)

    resource = synth(app)["resource"]["kubectl_manifest"]["flux_install_workloads"]
    assert (resource["force_conflicts"], resource["server_side_apply"]) == (False, True)
