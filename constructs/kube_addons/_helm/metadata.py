"""Reads the version of a chart on disk."""

import re
import tarfile
from contextlib import suppress
from pathlib import Path

from .._kube.yaml.reader import read_documents
from .._options.errors import ConfigError


def chart_version(path: Path) -> str | None:
    """None if the chart cannot be read, which Helm then reports in its own words."""
    with suppress(OSError, EOFError, ValueError, tarfile.TarError, ConfigError):
        for document in read_documents(_metadata(path).decode(), "Chart.yaml"):
            if isinstance(document.value, dict) and document.value.get("version"):
                return str(document.value["version"])
    return None


def _metadata(path: Path) -> bytes:
    if path.is_dir():
        return (path / "Chart.yaml").read_bytes()
    with tarfile.open(path) as archive:
        for member in archive:
            if re.fullmatch(r"[^/]+/Chart\.yaml", member.name) and (file := archive.extractfile(member)):
                return file.read()
    return b""
