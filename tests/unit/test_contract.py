"""What a release promises: its names, parameters, flags and Terraform addresses, and what apps synthesize.

The pinned files show a reviewer each change, and UPDATE_CONTRACT=1 rewrites them. What is released is read from Git
history instead, so no update of those files can hide that a line of it has gone.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from kube_addons.sandbox._toolchain import CDKTF_CLI_VERSION

from ..support.apps import APPS, PROJECT, run_app
from ..support.pins import PINNED, assert_pinned, without_comments
from ..support.releases import RELEASES, library_of


def surface(**library):
    command = [sys.executable, "-m", "tests.support.surface"]
    result = subprocess.run(command, cwd=PROJECT, env={**os.environ, **library}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def addresses(stacks):
    return {
        f"{name}: {kind}.{resource}"
        for name, configuration in stacks.items()
        for kind, resources in {**configuration["resource"], "output": configuration.get("output", {})}.items()
        for resource in resources
    }


def required(lines):
    """The parameters and flags that have no default."""
    return {line for line in lines if re.search(r"\((?:\d+:|\*)\w+\)$|, required\)$", line)}


def test_names_parameters_and_flags_are_as_pinned_and_a_release_only_adds_to_them(tmp_path):
    today = surface()
    assert_pinned("api.txt", today)
    for commit in RELEASES:
        released = surface(**library_of(commit, tmp_path / commit))
        assert [line for line in released if line not in today] == []
        # A new parameter of an old function needs a default.
        assert [line for line in required(today) - {*released} if re.split(r"\(| --", line)[0] in released] == []


def test_stacks_are_as_pinned_and_a_release_keeps_every_address(tmp_path):
    today = run_app(APPS / "every_mode.py", tmp_path / "today")
    for name, configuration in today.items():
        text = json.dumps(without_comments(configuration), indent=1, sort_keys=True)
        assert_pinned(f"stacks/{name}.json", text.replace(str(PROJECT), "<project>").splitlines())
    assert {path.stem for path in PINNED.glob("stacks/*.json")} == today.keys()
    for commit in RELEASES:
        released = run_app(APPS / "every_mode.py", tmp_path / commit, **library_of(commit, tmp_path / f"{commit}.src"))
        assert addresses(released) - addresses(today) == set()


@pytest.mark.parametrize("commit", RELEASES)
def test_a_released_library_is_imported_in_place_of_todays(tmp_path, commit):
    script = "import kube_addons as a, kube_addons_providers as b; print(a.__file__, b.__file__)"
    environment = {**os.environ, **library_of(commit, tmp_path / "library")}
    files = subprocess.check_output([sys.executable, "-c", script], cwd=PROJECT, env=environment, text=True).split()
    assert [file.startswith(str(tmp_path)) for file in files] == [True, True]


def test_synth_needs_only_python_and_node_and_gives_the_same_bytes(tmp_path):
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
        "github": {"source": "integrations/github", "version": ">= 5.45.0, != 6.10.0, != 6.10.1, != 6.11.0, < 6.14.0"},
        "helm": {"source": "hashicorp/helm", "version": ">= 3.1.1, < 4.0.0"},
        "http": {"source": "hashicorp/http", "version": "~> 3.6"},
        "kubectl": {"source": "alekc/kubectl", "version": "~> 2.1.3"},
        "kubernetes": {"source": "hashicorp/kubernetes", "version": ">= 2.38.0, < 4.0.0"},
        "tls": {"source": "hashicorp/tls", "version": ">= 4.1.0, < 5.0.0"},
    }


def test_the_sandbox_installs_the_cdktf_cli_of_package_json():
    assert json.loads((PROJECT / "package.json").read_text())["devDependencies"] == {"cdktf-cli": CDKTF_CLI_VERSION}
