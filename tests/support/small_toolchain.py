"""Node and Terraform alone, at the sandbox's versions: all that the tests of `make check` need."""

import fcntl
import shutil
import sys
from pathlib import Path

from kube_addons.sandbox._toolchain import _PACKAGES, _install_conda

PACKAGES = tuple(package for package in _PACKAGES if package.startswith(("nodejs=", "terraform=")))


def ensure_node_and_terraform():
    """Installs them into the virtual environment, once, and returns the folder of the two programs."""
    root = Path(sys.prefix, "-".join(PACKAGES).replace("=", "-"))
    with Path(sys.prefix, "tools.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Linked last, so an install that was cut short starts over.
        if not (root / "bin/terraform").exists():
            print(f"Installing Node and Terraform into {root}", file=sys.stderr)
            shutil.rmtree(root, ignore_errors=True)
            _install_conda(PACKAGES, root / "conda", root / "packages")
            shutil.rmtree(root / "packages")
            (root / "bin").mkdir()
            for program in ("node", "terraform"):
                (root / "bin" / program).symlink_to(root / "conda/bin" / program)
    return root / "bin"
