"""The released versions of the library, taken from Git history."""

import os
import subprocess

import pytest

from .apps import PROJECT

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
