"""Every example and every Python block of the docs synthesizes, and passes `terraform validate`."""

import json

import pytest
from cdktf import App, TerraformStack

from kube_addons import Cluster
from kube_addons._stacks.stack import Stack
from kube_addons.sandbox._rehearse.redirect import disconnected
from kube_addons.sandbox._rehearse.stubs import Stubs

from ..support.apps import run_app
from ..support.docs import SAMPLES


@pytest.mark.parametrize("name", [name for name, code in SAMPLES.items() if "def test_" not in code])
def test_each_sample_synthesizes_and_is_valid(name, offline_workspace, tmp_path):
    if "app.synth()" in SAMPLES[name]:
        (tmp_path / "main.py").write_text(SAMPLES[name])
        configuration = next(iter(run_app("main.py", tmp_path / "out").values()))
    else:
        # A fragment goes where the README's app has a stack and a cluster.
        app = App(outdir=str(tmp_path / "out"))
        stack = TerraformStack(app, "docs")
        exec(SAMPLES[name], {"stack": stack, "cluster": Cluster.from_kubeconfig(stack, "docs-cluster")})
        app.synth()
        configuration = json.loads((tmp_path / "out/stacks/docs/cdk.tf.json").read_text())
    assert configuration["resource"]
    if "module" in configuration:
        # No test downloads a module, so such a sample is checked as a rehearsal runs it.
        configuration = disconnected(Stack(name, tmp_path, configuration), Stubs({}))
    offline_workspace.load(configuration)
    assert "Success!" in offline_workspace.run("validate")
