"""The default version that each catalogue chart had when the app first used it.

A newer library may have a newer default. The app keeps this one until ``kube-addons vendor --update``.
"""

import json
from collections.abc import Mapping
from pathlib import Path

from ..._options.errors import ConfigError
from .lock import COMMAND, write_whole

VERSIONS_FILE = "versions.json"


def read_versions(folder: Path) -> dict[str, str]:
    """By the address of each chart."""
    path = folder / VERSIONS_FILE
    try:
        return {url: str(version) for url, version in json.loads(path.read_bytes()).items()} if path.exists() else {}
    except (OSError, ValueError, AttributeError) as error:
        raise ConfigError(f"{path} is not as `{COMMAND}` wrote it ({error}); restore it from Git.") from None


def write_versions(folder: Path, versions: Mapping[str, str]) -> None:
    write_whole(folder / VERSIONS_FILE, json.dumps(dict(sorted(versions.items())), indent=2).encode() + b"\n")
