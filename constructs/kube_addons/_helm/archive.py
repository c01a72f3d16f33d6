"""Gives a release its chart as a file or folder on disk. Synth has read a remote one, and puts it beside the stack."""

import atexit
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

from kube_addons_providers.framework import TerraformAsset

from .._apply.owner import Owner
from .._apply.upstream import read_upstream, upstream_of
from .._objects.files.chart_metadata import digest_of, read_metadata
from .._objects.files.download import basic_auth
from .._objects.files.lock import sha256_of, write_whole
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.variables import secret_text
from .chart import Chart, LocalChart, OciChart, RepositoryChart


@dataclass(frozen=True)
class ChartFile:
    path: str
    """As the ``helm_release`` finds it. That of a remote chart starts at the stack's folder, so it holds anywhere."""
    version: str | None
    at_synth: Path | None = None
    """Where this process can read it, if it can."""
    digest: str = ""
    """It changes when the chart does and its path and version may not."""


def chart_file(owner: Owner, chart: Chart, version: str | None, *, verify: bool) -> ChartFile:
    if not isinstance(chart, LocalChart):
        return _downloaded(owner, cast(RepositoryChart | OciChart, chart), str(version), verify)
    if is_token(chart.location):
        return ChartFile(chart.location, version)
    # With no version, the provider plans the installed one, whatever the chart says.
    version = version or read_metadata(chart.path).version or None
    return ChartFile(str(chart.path), version, chart.path, digest_of(chart.path))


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
    name, id = upstream_of(owner, chart.url, version).path.name, f"kube-addons-chart-{sha256_of(archive)[:16]}"
    file = Path(_scratch().name, id, name)
    write_whole(file, archive)
    if signature is not None:
        # Helm looks for it beside the archive.
        write_whole(file.with_name(f"{name}.prov"), signature)
    asset = owner.stack.node.try_find_child(id) or TerraformAsset(
        owner.stack, id, path=str(file.parent), asset_hash="chart"
    )
    return ChartFile(f"{cast(TerraformAsset, asset).path}/{name}", version, file)


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    """CDKTF copies an asset from a folder, and only at the end of the synth. This one lasts until Python exits."""
    scratch = tempfile.TemporaryDirectory(prefix="kube-addons-")
    atexit.register(scratch.cleanup)
    return scratch
