"""The released versions of the library, taken from Git history."""

import os
import subprocess

import pytest

from .apps import PROJECT, run_app

RELEASES = ["dc287c3"]
"""Programs and state that were made with one of these commits must keep working. Never take one out."""


def library_of(commit, folder):
    """The environment in which Python imports that commit's library in place of today's."""
    if not (PROJECT / ".git").exists():
        pytest.skip("this is not a Git checkout, so it has no released version")
    roots = ("constructs", "imports")
    archive = subprocess.run(["git", "archive", commit, *roots], cwd=PROJECT, capture_output=True)
    assert archive.returncode == 0, f"This clone lacks the release {commit}; run `git fetch --unshallow`."
    folder.mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return {"PYTHONPATH": os.pathsep.join(str(folder / root) for root in roots)}


_APP = """
from cdktf import App, TerraformStack, TerraformVariable
from kube_addons import *
app = App()
stack = TerraformStack(app, "test")
cluster = Cluster.from_kubeconfig(stack, "cluster")
{}
app.synth()
"""


def load_source(rig, source, commit=None):
    """Loads a stack from the source of its constructs, with a released library or else with today's."""
    folder = rig.sandbox.new_folder("app")
    (folder / "main.py").write_text(_APP.format(source))
    library = library_of(commit, folder / "library") if commit else {}
    rig.workspace.load(run_app(folder / "main.py", folder / "out", **rig.sandbox.environment, **library)["test"])
    return rig.workspace
