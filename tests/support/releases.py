"""The released versions of the library, taken from Git history."""

import os
import subprocess

import pytest

from .apps import PROJECT, run_app
from .commands import app_source

RELEASES = {"0.1.0": "dc287c3", "0.2.0": "1e0591b", "0.3.0": "57f7c85"}
"""The commit of each version. Programs and state that were made with one must keep working. Never take one out."""


def library_of(version, folder):
    """The environment in which Python imports that version's library in place of today's."""
    if not (PROJECT / ".git").exists():
        pytest.skip("this is not a Git checkout, so it has no released version")
    commit, roots = RELEASES[version], ("constructs", "imports")
    archive = subprocess.run(["git", "archive", commit, *roots], cwd=PROJECT, capture_output=True)
    assert archive.returncode == 0, f"This clone lacks the release {commit}; run `git fetch --unshallow`."
    folder.mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return {"PYTHONPATH": os.pathsep.join(str(folder / root) for root in roots)}


def load_released(rig, source, version):
    """Loads a stack from the source of its constructs, as a released library synthesizes it."""
    folder = rig.sandbox.new_folder("app")
    (folder / "main.py").write_text(app_source(source))
    run_app(folder / "main.py", folder / "out", **rig.sandbox.environment, **library_of(version, folder / "library"))
    return rig.load_folder(folder / "out/stacks/test")


def app_of(source):
    """The same source as an app of today's library."""
    return lambda stack, cluster: exec(f"from kube_addons import *\n{source}", {"stack": stack, "cluster": cluster})
