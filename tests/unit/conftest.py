import os

import pytest


@pytest.fixture(autouse=True)
def no_toolchain(monkeypatch):
    """A test here that asks for the sandbox's toolchain fails, since nothing can be installed at this path."""
    monkeypatch.setenv("KUBE_ADDONS_CACHE", os.path.join(os.devnull, "tests-in-unit-use-no-toolchain"))
