"""Fixtures that pytest finds once the package is installed. They need the ``sandbox`` extra."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from .sandbox import Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("kube_addons_mirror", "a folder that holds upstream files at host/path, from the root folder")


@pytest.fixture
def kube_sandbox(pytestconfig: pytest.Config) -> Iterator["Sandbox"]:
    """A fresh sandbox. It downloads nothing."""
    from .sandbox import Sandbox

    mirror = pytestconfig.getini("kube_addons_mirror")
    with Sandbox(mirror=pytestconfig.rootpath / mirror if mirror else None) as sandbox:
        yield sandbox
