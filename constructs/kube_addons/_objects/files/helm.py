"""Finds the Helm with which the library renders and pulls charts, and installs it on first use."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from ..._options.errors import ConfigError
from .cache import cache_folder
from .conda import install_from_conda_forge
from .vendoring import PROGRESS

HELM_VERSION = "3.18.5"
"""The helm provider has Helm 3.18 inside, so this one renders a chart as the release will."""
HELM_PACKAGE = f"kubernetes-helm={HELM_VERSION}"
HELM_VARIABLE = "KUBE_ADDONS_HELM"
OWN_HELM = f"In a closed network, set {HELM_VARIABLE} to the path of your own Helm 3.18."


def helm_program() -> str:
    if named := os.environ.get(HELM_VARIABLE):
        if not (found := shutil.which(os.path.expanduser(named))):
            raise ConfigError(f"{HELM_VARIABLE} is {named!r}, which is no program; name a Helm 3.18, or unset it.")
        return os.path.abspath(found)
    prefix = cache_folder() / f"helm-{HELM_VERSION}"
    if not (prefix / "installed").exists():
        try:
            _install(prefix)
        except (ConfigError, OSError) as error:
            raise ConfigError(
                f"a chart takes Helm {HELM_VERSION}, which is not installed. {error} {OWN_HELM}"
            ) from None
    return str(prefix / ("Library/bin/helm.exe" if sys.platform == "win32" else "bin/helm"))


def helm(*arguments: str | Path) -> str:
    """Runs Helm with the user's own settings and logins, and returns what it prints."""
    command = [helm_program(), *map(str, arguments)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise ConfigError(result.stderr.strip().removeprefix("Error: "))
    return result.stdout


def _install(prefix: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / "installing-helm"):
        # The mark is written last, so an install that was cut short starts over.
        if not (prefix / "installed").exists():
            print(f"{PROGRESS}installing Helm {HELM_VERSION} into {prefix} (once)", file=sys.stderr, flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            install_from_conda_forge([HELM_PACKAGE], prefix, prefix.parent / "packages")
            (prefix / "installed").touch()
