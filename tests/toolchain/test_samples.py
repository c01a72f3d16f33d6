"""Every example and every Python block of the docs synthesizes, and passes `terraform validate`."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

from cdktf import App, TerraformStack

from kube_addons import Cluster
from kube_addons._stacks.stack import Stack
from kube_addons.sandbox._file_mirror import FileMirror
from kube_addons.sandbox._rehearse.redirect import disconnected
from kube_addons.sandbox._rehearse.stubs import Stubs

from ..support import charts, samples
from ..support.apps import PROJECT
from ..support.docs import SAMPLES
from ..support.marks import extra


def configuration_of(name, folder):
    if "app.synth()" in SAMPLES[name]:
        exec(SAMPLES[name].replace("= App(", f"= App(outdir={str(folder)!r}, "), {"__name__": "__main__"})
    else:
        # A fragment goes where the README's app has a stack and a cluster.
        app = App(outdir=str(folder))
        stack = TerraformStack(app, "docs")
        exec(SAMPLES[name], {"stack": stack, "cluster": Cluster.from_kubeconfig(stack, "docs-cluster")})
        app.synth()
    configuration = json.loads(min(folder.glob("stacks/*/cdk.tf.json")).read_text())
    assert "resource" in configuration or "Cluster.from" in SAMPLES[name], name
    # The toolchain has no modules, and lacks these providers. Such a sample is checked as a rehearsal runs it.
    is_stubbed = "module" in configuration or {"aws", "azurerm"} & configuration.get("provider", {}).keys()
    return disconnected(Stack(name, folder, configuration), Stubs({})) if is_stubbed else configuration


def test_each_sample_synthesizes_and_is_valid(offline_workspace, tmp_path, monkeypatch):
    """Each is a module of one configuration, so that Terraform reads the providers' schemas once."""
    # The tutorial has its reader write this chart.
    charts.write(tmp_path / "shop", "shop", {})
    monkeypatch.chdir(tmp_path)
    modules = {}
    for name in (name for name, code in SAMPLES.items() if "def test_" not in code):
        configuration, id = configuration_of(name, tmp_path / name), name.replace(".", "_")
        configuration["terraform"].pop("backend", None)
        # Only a root module may import. The module call needs some value for each variable.
        configuration.pop("import", None)
        (folder := offline_workspace.folder / id).mkdir()
        (folder / "cdk.tf.json").write_text(json.dumps(configuration))
        required = [name for name, body in configuration.get("variable", {}).items() if "default" not in body]
        modules[id] = {"source": f"./{id}", **dict.fromkeys(required, "${var.anything}")}
    offline_workspace.load({"module": modules, "variable": {"anything": {}}})
    assert "Success!" in offline_workspace.run("validate")


@extra
def test_the_examples_own_tests_pass_on_the_real_chart(toolchain, tmp_path):
    for name in ("eks.py", "test_eks.py"):
        shutil.copy(PROJECT / "examples" / name, tmp_path)
    with ExitStack() as cleanup:
        mirror = FileMirror(toolchain, [samples.shared("upstream/mirror")], False, cleanup)
        environment = {**os.environ, **mirror.environment, "PATH": toolchain.search_path}
        result = subprocess.run(
            [sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
    assert "5 passed" in result.stdout, result.stdout
