"""Tells ``kube-addons vendor --images`` how to render a release."""

import shutil
from collections.abc import Mapping, Sequence

from .._apply.owner import Owner
from .._apply.survey import tell
from .._objects.files.lock import write_whole
from .._objects.files.vendoring import vendoring
from .._options.tokens import is_token, with_stand_ins
from .archive import ChartFile
from .options import USUAL_APIS, HelmOptions
from .values import Layer


def tell_of_release(owner: Owner, chart: ChartFile, name: str, options: HelmOptions, layers: Sequence[Layer]) -> None:
    if (request := vendoring()) is None or chart.at_synth is None or not owner.enabled:
        return
    values = [without_tokens(layer.data) for layer in layers]
    # The synth's own copy is gone when the app has ended.
    copy = request.staging / "charts" / chart.at_synth.parent.name / chart.at_synth.name
    if chart.at_synth.is_file():
        write_whole(copy, chart.at_synth.read_bytes())
    else:
        shutil.copytree(chart.at_synth, copy, dirs_exist_ok=True)
    facts = {
        "addon": owner.path,
        "name": name,
        "chart": str(copy),
        "values": [layer for layer in values if isinstance(layer, dict)],
        "lacks_a_layer": not all(isinstance(layer, dict) for layer in values),
        "kube_version": HelmOptions.kube_version if is_token(options.kube_version) else options.kube_version,
        "api_versions": [*USUAL_APIS, *options.api_versions],
    }
    tell(owner, "releases", facts)


def without_tokens(value: object) -> object:
    """A token in a text becomes a stand-in. Any other is left out, so that the chart's default holds."""
    if isinstance(value, str):
        return with_stand_ins(value)
    if is_token(value):
        return None
    if isinstance(value, Mapping):
        return {without_tokens(key): without_tokens(item) for key, item in value.items() if _is_kept(item)}
    return [without_tokens(item) for item in value if _is_kept(item)] if isinstance(value, list | tuple) else value


def _is_kept(value: object) -> bool:
    return isinstance(value, str) or not is_token(value)
