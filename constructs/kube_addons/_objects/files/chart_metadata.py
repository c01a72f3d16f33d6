"""Reads the name and version of a chart, which is a folder or an archive."""

import io
import re
import tarfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..._options.errors import ConfigError
from ..yaml.reader import decode, read_documents


@dataclass(frozen=True)
class ChartMetadata:
    """A field that the file lacks is empty."""

    api_version: str = ""
    name: str = ""
    version: str = ""


def read_metadata(chart: Path | bytes) -> ChartMetadata:
    """Of a folder or archive. It is empty if the chart cannot be read, which Helm then reports in its own words."""
    with suppress(OSError, EOFError, tarfile.TarError, ConfigError):
        for document in read_documents(decode(_chart_yaml(chart), "Chart.yaml"), "Chart.yaml"):
            if isinstance(document.value, dict):
                return ChartMetadata(*(str(document.value.get(key) or "") for key in ("apiVersion", "name", "version")))
    return ChartMetadata()


def _chart_yaml(chart: Path | bytes) -> bytes:
    if isinstance(chart, Path) and chart.is_dir():
        return (chart / "Chart.yaml").read_bytes()
    with tarfile.open(fileobj=io.BytesIO(chart if isinstance(chart, bytes) else chart.read_bytes())) as archive:
        for member in archive:
            if re.fullmatch(r"[^/]+/Chart\.yaml", member.name) and (file := archive.extractfile(member)):
                return file.read()
    return b""
