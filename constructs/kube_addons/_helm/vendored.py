"""Installs a chart from the project's copy of it, and tells ``kube-addons vendor`` how to render it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, cast

from kube_addons_providers.framework import TerraformAsset
from kube_addons_providers.values import Value

from .._kube.addon_site import AddonSite
from .._kube.vendored.copies import copy_of
from .._kube.vendored.lock import Upstream
from .._kube.vendored.survey import in_pieces, staging_folder, tell
from .._options.tokens import is_token, with_stand_ins
from .._terraform.templates import Template, template
from .chart import Chart, LocalChart, OciChart, RepositoryChart
from .options import USUAL_APIS, HelmOptions
from .values import Layer

if TYPE_CHECKING:
    from .._terraform.site import Site


@dataclass(frozen=True)
class VendoredChart(LocalChart):
    asset: str = field(kw_only=True)
    """The archive's path from the stack's folder, which holds on any machine."""

    def digest(self) -> str:
        # The path of the asset changes with its content.
        return ""

    def arguments(self, site: "Site", version: Template | None) -> Mapping[str, Value | None]:
        return {"chart": template(self.asset), "version": version}


def as_vendored(site: AddonSite, chart: Chart, version: str | None, options: HelmOptions) -> Chart:
    """The same chart, if the project does not vendor."""
    if isinstance(chart, LocalChart) or version is None:
        return chart
    url = f"{chart.location.rstrip('/')}/{chart.name}" if isinstance(chart, RepositoryChart) else chart.location
    access: dict[str, object] = {"username": in_pieces(chart.username), "password": in_pieces(chart.password)}
    if isinstance(chart, OciChart) and not chart.mirror:
        access["mirror"] = []
    if options.verify is not False:
        # Helm looks for it beside the archive.
        copy_of(site, Upstream(url, version, provenance=True), access)
    if (copy := copy_of(site, Upstream(url, version), access)) is None:
        return chart
    id = f"kube-addons-chart-{copy.sha256[:16]}"
    asset = site.stack.node.try_find_child(id) or TerraformAsset(
        site.stack, id, path=str(copy.path.parent), asset_hash="chart"
    )
    return VendoredChart(str(copy.path), asset=f"{cast(TerraformAsset, asset).path}/{copy.path.name}")


def tell_of_release(site: AddonSite, chart: Chart, name: str, options: HelmOptions, layers: Sequence[Layer]) -> None:
    if staging_folder() and isinstance(chart, LocalChart):
        values = [_without_tokens(layer.data) for layer in layers]
        facts = {
            "name": "release" if is_token(name) else name,
            "chart": str(Path(chart.location).expanduser().absolute()),
            # As text, since CDKTF would drop each None.
            "values": [json.dumps(layer) for layer in values if isinstance(layer, dict)],
            "lacks_a_layer": not all(isinstance(layer, dict) for layer in values),
            "kube_version": HelmOptions.kube_version if is_token(options.kube_version) else options.kube_version,
            "api_versions": [*USUAL_APIS, *options.api_versions],
        }
        tell(site, "releases", facts)


def _without_tokens(value: object) -> object:
    """A token in a text becomes a stand-in. Any other is left out, so that the chart's default holds."""
    if isinstance(value, str):
        return with_stand_ins(value)
    if is_token(value):
        return None
    if isinstance(value, Mapping):
        return {_without_tokens(key): _without_tokens(item) for key, item in value.items() if _is_kept(item)}
    return [_without_tokens(item) for item in value if _is_kept(item)] if isinstance(value, list | tuple) else value


def _is_kept(value: object) -> bool:
    return isinstance(value, str) or not is_token(value)
