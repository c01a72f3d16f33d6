"""Every example and every Python block of the docs synthesizes, and passes `terraform validate`."""

import json

import pytest
from cdktf import App, TerraformStack

from kube_addons import Cluster

from ..support.apps import PROJECT, run_app
from ..support.docs import python_blocks

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
SAMPLES = {
    **{path.name: path.read_text() for path in sorted(PROJECT.glob("examples/*.py"))},
    **{f"{page.name}-{index}": block for page in PAGES for index, block in enumerate(python_blocks(page), 1)},
}


@pytest.mark.parametrize("name", [name for name, code in SAMPLES.items() if "def test_" not in code])
def test_sample(name, offline_workspace, tmp_path):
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
    offline_workspace.load(configuration)
    assert "Success!" in offline_workspace.run("validate")


@pytest.mark.parametrize("name", [name for name, code in SAMPLES.items() if "def test_" in code])
def test_sample_test(name, request):
    scope = {}
    exec(SAMPLES[name], scope)
    (test,) = (value for key, value in scope.items() if key.startswith("test_"))
    test(*map(request.getfixturevalue, test.__code__.co_varnames[: test.__code__.co_argcount]))
