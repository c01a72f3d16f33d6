import os
from contextlib import ExitStack

import pytest

from kube_addons.sandbox._services import running

from ..support.apps import JSII_CACHE
from ..support.control_plane import SharedControlPlane
from ..support.rig import Rig


@pytest.fixture(autouse=True)
def toolchain_on_path(toolchain, monkeypatch):
    monkeypatch.setenv("PATH", f"{toolchain.bin}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="session")
def shared_control_plane(toolchain, tmp_path_factory):
    with ExitStack() as cleanup:
        yield SharedControlPlane(toolchain, tmp_path_factory.mktemp("cluster") / "files", cleanup)


@pytest.fixture
def services(request):
    """New stand-ins, beside the worker's control plane as it was at its start."""
    cluster = None
    if not request.node.get_closest_marker("own_control_plane"):
        cluster = request.getfixturevalue("shared_control_plane")
        cluster.reset()
    with running(cluster=cluster) as started:
        # Each command starts every provider several times, and its key exchange takes a third of a short one.
        sealed, faster = started.sealed_environment, {"TF_DISABLE_PLUGIN_TLS": "1", "GOGC": "400"}
        started.sealed_environment = lambda: sealed() | faster | JSII_CACHE
        yield started


@pytest.fixture
def rig(services, monkeypatch, request):
    for name in ("KUBECONFIG", "KUBE_ADDONS_MIRROR"):
        monkeypatch.setenv(name, services.environment[name])
    return Rig(services, local_state=request.node.get_closest_marker("local_state") is not None)


@pytest.fixture(params=["github", "gitlab"])
def host(rig, request):
    """Runs the test once for each host to which Terraform talks."""
    rig.host = request.param
    return request.param
