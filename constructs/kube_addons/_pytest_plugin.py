"""Fixtures that pytest finds once the package is installed. They need the ``sandbox`` extra."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from .sandbox import Report, Sandbox


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("kube_addons_mirror", "a folder that holds upstream files at host/path, from the root folder")


@pytest.fixture
def kube_sandbox(pytestconfig: pytest.Config, monkeypatch: pytest.MonkeyPatch) -> Iterator["Sandbox"]:
    """A fresh sandbox. It downloads nothing."""
    from .sandbox import Sandbox

    with Sandbox(mirror=_mirror(pytestconfig)) as sandbox:
        for name in ("KUBE_ADDONS_MIRROR", "KUBE_ADDONS_HELM"):
            monkeypatch.setenv(name, sandbox.environment[name])
        yield sandbox


@pytest.fixture
def rehearse(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Callable[..., "Report"]]:
    """``kube_addons.sandbox.rehearse``, which also takes an App, and fails the test unless ``check=False``."""
    from . import sandbox
    from .sandbox._file_mirror import FileMirror
    from .sandbox._toolchain import ensure_toolchain

    def folder(target: Any) -> Any:
        if not hasattr(target, "synth"):
            return target
        target.synth()
        return target.outdir

    def run(target: Any = ".", *, upgrade_from: Any = None, check: bool = True, **options: Any) -> "Report":
        options.setdefault("mirror", _mirror(pytestconfig))
        old = folder(upgrade_from)
        if (
            old is not None
            and hasattr(target, "synth")
            and Path(old).resolve().is_relative_to(Path(target.outdir).resolve())
        ):
            # The new version is about to overwrite it.
            old = shutil.copytree(old, tmp_path_factory.mktemp("old") / Path(old).name)
        report = sandbox.rehearse(folder(target), upgrade_from=old, **options)
        for stack in report.stacks:
            stack.notes += files.notes
        if check and not report.ok:
            pytest.fail(str(report), pytrace=False)
        return report

    with ExitStack() as cleanup:
        # An app that the test builds reads its files at once, and must not download them.
        toolchain = ensure_toolchain()
        files = FileMirror(toolchain, list(filter(None, [_mirror(pytestconfig)])), False, cleanup)
        for name, value in {**files.environment, "KUBE_ADDONS_HELM": str(toolchain.bin / "helm")}.items():
            monkeypatch.setenv(name, value)
        yield run


def _mirror(config: pytest.Config) -> Path | None:
    mirror: str = config.getini("kube_addons_mirror")
    return config.rootpath / mirror if mirror else None
