"""Programs for the tests alone. `make check` needs only Node, Terraform and Helm, at the sandbox's versions."""

import fcntl
import shutil
import sys
from pathlib import Path

from kube_addons.sandbox._toolchain import _PACKAGES, _install_conda

PACKAGES = tuple(package for package in _PACKAGES if package.startswith(("nodejs=", "terraform=", "kubernetes-helm=")))


def ensure_small_toolchain():
    return ensure_programs(PACKAGES, "node", "terraform", "helm")


def ensure_programs(packages, *programs):
    """Installs them into the virtual environment, once, and returns the folder of the programs."""
    root = Path(sys.prefix, "-".join(packages).replace("=", "-"))
    with Path(sys.prefix, "tools.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Linked last, so an install that was cut short starts over.
        if not (root / "bin" / programs[-1]).is_symlink():
            print(f"Installing {' and '.join(programs)} into {root}", file=sys.stderr)
            shutil.rmtree(root, ignore_errors=True)
            _install_conda(packages, root / "conda", root / "packages")
            shutil.rmtree(root / "packages")
            (root / "bin").mkdir()
            for program in programs:
                (root / "bin" / program).symlink_to(root / "conda/bin" / program)
    return root / "bin"
