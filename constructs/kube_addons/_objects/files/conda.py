"""Installs programs from conda-forge."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ..._options.errors import ConfigError

# Rattler's threads can crash Python as it exits. So it runs in a process of its own, which skips that clean-up.
_INSTALL = """
import asyncio, os, sys
from rattler import VirtualPackage, install, solve

async def run(prefix, cache, *packages):
    records = await solve(["conda-forge"], packages, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, cache_dir=cache, show_progress=sys.stderr.isatty())

try:
    asyncio.run(run(*sys.argv[1:]))
except Exception as error:
    print(error, flush=True)
    os._exit(1)
os._exit(0)
"""


def install_from_conda_forge(packages: Sequence[str], prefix: Path, package_cache: Path) -> None:
    """Installs the packages into the folder ``prefix``. Each is checked against the checksum in the channel's index."""
    command = [sys.executable, "-P", "-c", _INSTALL, str(prefix), str(package_cache), *packages]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8")
    if result.returncode:
        raise ConfigError(f"Could not install from conda-forge: {result.stdout.strip().rstrip('.')}.")
