"""Puts a release's chart beside the stack, so that a plan finds it on any machine."""

import atexit
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, cast

from kube_addons_providers.framework import TerraformAsset

from .._apply.owner import Owner
from .._apply.upstream import read_upstream, upstream_of
from .._objects.files.chart_metadata import read_metadata
from .._objects.files.download import basic_auth
from .._objects.files.lock import sha256_of, write_whole
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.variables import secret_text
from .chart import Chart, LocalChart, OciChart, RepositoryChart
from .files import (
    Files,
    files_of_archive,
    files_of_folder,
    kinds_defined_in,
    mapping_in,
    with_dependencies_on_disk,
    without_schemas,
)
from .options import HelmOptions


@dataclass(frozen=True)
class ChartFile:
    path: str
    """As the ``helm_release`` finds it. That of a copy starts at the stack's folder, and changes with its content."""
    version: str | None
    at_synth: Path | None = None
    """Where this process can read it, if it can."""

    @cached_property
    def files(self) -> Files:
        return _files_of_copy(self.at_synth) if self.at_synth else {}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return mapping_in(self.files, "values.yaml")

    @property
    def kinds(self) -> frozenset[str]:
        """The ``group/Kind`` of each CRD in the chart's files, whether or not the values turn it on."""
        return _kinds_of_copy(self.at_synth) if self.at_synth else frozenset()


def chart_file(owner: Owner, chart: Chart, version: str | None, options: HelmOptions) -> ChartFile:
    if not isinstance(chart, LocalChart):
        return _downloaded(owner, cast(RepositoryChart | OciChart, chart), str(version), options.verify is not False)
    if is_token(chart.location) or not owner.enabled:
        return ChartFile(chart.location, version)
    path, metadata = chart.path, read_metadata(chart.path)
    version = version or metadata.version or None
    if path.is_file():
        # Helm looks for the signature beside the archive.
        both = (file for file in (path, path.with_name(f"{path.name}.prov")) if file.is_file())
        return _copy(owner, path.name, version, {file.name: file.read_bytes() for file in both})
    if not metadata.name:
        raise ConfigError(f"{path} is not the folder of a chart: it has no Chart.yaml with a name.")
    files = files_of_folder(path) if options.dependency_update is False else with_dependencies_on_disk(path)
    return _copy_of_folder(owner, Path(metadata.name).name, version, files)


def path_without_schemas(owner: Owner, chart: ChartFile) -> str:
    """Of a copy that takes any values."""
    files = without_schemas(chart.files)
    return chart.path if files == chart.files else _copy_of_folder(owner, "unchecked", chart.version, files).path


def _downloaded(owner: Owner, chart: RepositoryChart | OciChart, version: str, verify: bool) -> ChartFile:
    def headers() -> dict[str, str]:
        if chart.username is None or chart.password is None:
            return {}
        credentials = {"username": chart.username, "password": chart.password}
        return basic_auth(*(secret_text(owner.stack, f"its {name}", text) for name, text in credentials.items()))

    def read(*, provenance: bool) -> bytes | None:
        upstream = upstream_of(owner, chart.url, version, provenance=provenance)

        def check(content: bytes) -> None:
            if not provenance and not read_metadata(content).name:
                raise ConfigError(f"{upstream} is not the archive of a chart.")

        use_mirror = not isinstance(chart, OciChart) or chart.mirror
        return read_upstream(owner, chart.url, upstream, check, headers=headers, use_mirror=use_mirror)

    archive = read(provenance=False) if owner.enabled else None
    signature = read(provenance=True) if owner.enabled and verify else None
    if archive is None:
        return ChartFile(chart.url, version)
    name = upstream_of(owner, chart.url, version).path.name
    return _copy(owner, name, version, {name: archive} | ({f"{name}.prov": signature} if signature else {}))


def _copy_of_folder(owner: Owner, name: str, version: str | None, files: Files) -> ChartFile:
    return _copy(owner, name, version, {f"{name}/{path}": content for path, content in files.items()})


def _copy(owner: Owner, name: str, version: str | None, files: Files) -> ChartFile:
    """``name`` is that of the chart's archive or folder among the files."""
    digest = sha256_of(repr(sorted((path, sha256_of(content)) for path, content in files.items())).encode())
    id = f"kube-addons-chart-{digest[:16]}"
    folder = Path(_scratch().name, id)
    for path, content in () if folder.exists() else files.items():
        write_whole(folder / path, content)
    asset = owner.stack.node.try_find_child(id) or TerraformAsset(owner.stack, id, path=str(folder), asset_hash="chart")
    return ChartFile(f"{cast(TerraformAsset, asset).path}/{name}", version, folder / name)


# Each cluster of a fleet asks for the same charts, and a copy never changes.
@lru_cache(maxsize=16)
def _files_of_copy(path: Path) -> Files:
    return files_of_folder(path) if path.is_dir() else files_of_archive(path.read_bytes())


@cache
def _kinds_of_copy(path: Path) -> frozenset[str]:
    return frozenset(kinds_defined_in(_files_of_copy(path)))


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """CDKTF copies an asset from a folder, and only at the end of the synth. This one lasts until Python exits."""
    scratch = tempfile.TemporaryDirectory(prefix="kube-addons-")
    atexit.register(scratch.cleanup)
    return scratch
