import importlib
import os
from contextlib import ExitStack, contextmanager
from unittest import mock

import pytest

from kube_addons.sandbox._services import Services, running

from ..support.apps import JSII_CACHE
from ..support.control_plane import SharedControlPlane
from ..support.marks import extra_case
from ..support.rig import Rig
from ..support.terraform import FASTER


@pytest.fixture(autouse=True)
def toolchain_on_path(toolchain, monkeypatch):
    monkeypatch.setenv("PATH", f"{toolchain.bin}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture(scope="package", autouse=True)
def faster_commands():
    sealed = Services.sealed_environment
    with mock.patch.object(Services, "sealed_environment", lambda self: sealed(self) | FASTER | JSII_CACHE):
        yield


@pytest.fixture(scope="session")
def shared_control_plane(toolchain, tmp_path_factory):
    with ExitStack() as cleanup:
        yield SharedControlPlane(toolchain, tmp_path_factory.mktemp("cluster") / "files", cleanup)


@contextmanager
def beside(cluster, mirror=None, online=False):
    """New stand-ins, beside that control plane as it was at its start, or else beside a new one."""
    if cluster:
        cluster.reset()
    with running(mirror, online, cluster) as started:
        yield started


@pytest.fixture
def services(request):
    is_shared = not request.node.get_closest_marker("own_control_plane")
    with beside(request.getfixturevalue("shared_control_plane") if is_shared else None) as started:
        yield started


@contextmanager
def rig_of(services, **options):
    """Apps are synthesized in this process, so it gets the variables that they read."""
    with mock.patch.dict(
        os.environ, {name: services.environment[name] for name in ("KUBECONFIG", "KUBE_ADDONS_MIRROR")}
    ):
        yield Rig(services, **options)


@pytest.fixture
def rig(services, request):
    with rig_of(services, local_state=request.node.get_closest_marker("local_state") is not None) as made:
        yield made


@pytest.fixture(scope="session")
def new_rig(shared_control_plane):
    """For a fixture that deploys once, and hands what it found to several tests."""

    @contextmanager
    def make():
        with beside(shared_control_plane) as services, rig_of(services) as made:
            yield made

    return make


@pytest.fixture(params=["github", extra_case("gitlab")])
def host(rig, request):
    """`make test-all` runs the test on each host to which Terraform talks."""
    rig.host = request.param
    return request.param


@pytest.fixture(params=["terraform", extra_case("tofu")])
def engine(rig, request):
    """`make test-all` runs the test on OpenTofu too. This is the name of the program."""
    rig.engine = request.param
    rig.start_over()
    return request.param


@pytest.fixture
def on_shared_control_plane(shared_control_plane, monkeypatch):
    """Spares each rehearsal of this process the start of a control plane."""

    @contextmanager
    def sandbox(mirror, online):
        with beside(shared_control_plane, mirror, online) as started:
            started.play_statuses(started.cluster)
            yield started

    monkeypatch.setattr(importlib.import_module("kube_addons.sandbox._rehearse.rehearse"), "running", sandbox)
