"""Runs the user's Helm."""

import shutil
import subprocess
from pathlib import Path

from ..._options.errors import ConfigError


def helm(*arguments: str | Path) -> str:
    if not shutil.which("helm"):
        raise ConfigError("this needs helm, which is not on PATH.")
    result = subprocess.run(["helm", *arguments], stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise ConfigError(result.stderr.strip().removeprefix("Error: "))
    return result.stdout
