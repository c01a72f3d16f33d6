"""The built package, as a user has it: in a new virtual environment, away from the checkout."""

import os
import subprocess
import sys
import venv
from unittest import mock

import pytest

from ..support.apps import PROJECT, run_app
from ..support.commands import app_folder
from ..support.docs import python_blocks
from ..support.marks import extra
from ..support.samples import config_map
from ..support.terraform import FASTER
from ..support.tutorial import follow_tutorial

PROVIDERS = ",".join(f"cdktf_cdktf_provider_{name}.*" for name in ("github", "helm", "kubernetes", "tls"))
USER_TEST = """
def test_my_stack(rehearse):
    assert rehearse(".").stacks[0].addons[0].type == "Manifests"
"""


@pytest.fixture(autouse=True, scope="module")
def wheelhouse():
    folder = PROJECT / ".venv/wheelhouse"
    if not (folder / "filled").exists():
        pytest.skip("`make test` collects the wheels that this installs from")
    with mock.patch.dict(os.environ, PIP_NO_INDEX="1", PIP_FIND_LINKS=str(folder)):
        yield


def run(*command, status=0, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


def install(programs, *requirements):
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile", *requirements)


def new_environment(folder, *requirements):
    venv.create(folder)
    install(folder / "bin", *requirements)
    return folder / "bin"


def readme_app(folder):
    folder.mkdir()
    (folder / "main.py").write_text(python_blocks(PROJECT / "README.md")[0])
    (folder / "cdktf.json").write_text('{"language": "python", "app": "python main.py"}')
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "--outdir", folder, PROJECT)
    return next(folder.glob("*.whl"))


def test_the_wheel_synthesizes_type_checks_and_rehearses_in_a_new_environment(wheel, tmp_path):
    programs, project = new_environment(tmp_path / "venv", wheel), readme_app(tmp_path / "project")
    assert list(run_app("main.py", project / "out", python=programs / "python")) == ["prod"]
    assert "[sandbox] extra" in run(programs / "kube-addons", "rehearse", cwd=project, status=2)

    # mypy would take most of a minute to read the prebuilt providers.
    (project / "mypy.ini").write_text(f"[mypy]\n[mypy-{PROVIDERS}]\nfollow_imports = skip\n")
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", programs / "python")
    (project / "wrong.py").write_text("from kube_addons import FluxInstall\n\nFluxInstall(image_automation='yes')\n")
    error, _ = run(*mypy, "main.py", "wrong.py", cwd=project, status=1).splitlines()
    assert error.startswith("wrong.py:3") and 'incompatible type "str"; expected "bool"' in error

    install(programs, f"{wheel}[sandbox]", "pytest")
    app_folder(project, f"Manifests(stack, 'm', cluster=cluster, source=ManifestSource.objects([{config_map('a')}]))")
    (project / "test_stack.py").write_text(USER_TEST)
    assert "1 passed" in run(programs / "pytest", cwd=project, env={**os.environ, "PATH": os.defpath})


@extra
@pytest.mark.long
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_tutorial_runs_as_written(services, tmp_path, wheel, origin):
    """`make test` runs each of its commands on a smaller app, and compares that output with the other pages."""
    if origin == "git" and not (PROJECT / ".git").exists():
        pytest.skip("this is not a Git checkout")
    url = wheel.as_uri() if origin == "wheel" else f"git+file://localhost{PROJECT}"
    programs = new_environment(tmp_path / "venv", f"cdktf-kube-addons[sandbox] @ {url}")
    services.play_statuses(services.cluster)
    search_path = os.pathsep.join([str(programs), services.environment["PATH"]])
    (tmp_path / "tutorial").mkdir()
    follow_tutorial(tmp_path / "tutorial", {**os.environ, **services.environment, **FASTER, "PATH": search_path})
