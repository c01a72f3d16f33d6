"""What the user has asked of a release."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from .._apply.owner import Owner
from .._objects.yaml.writer import holds_token, tokens_in
from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import DnsLabel
from .._options.tokens import is_token
from .._terraform.expressions import Expr, fn, literal
from .._terraform.resolving import may_wait
from .archive import ChartFile, chart_file, path_without_schemas
from .chart import Chart, HelmChart, OciChart, RepositoryChart
from .dotted_keys import warnings_of_dotted_keys
from .late import late
from .options import HelmOptions
from .values import Values, read_layers, restated_default, with_tokens_apart
from .write_only import with_stand_ins, write_only_part

_NAME = r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?"


@dataclass(frozen=True)
class Release:
    """What the user has asked for, checked."""

    chart: ChartFile
    source: str
    """The chart's address, or its path."""
    unchecked_chart: str
    """The path of the chart without its schema, for values that hold a stand-in."""
    namespace: str
    name: str
    layers: Sequence[object]
    """The values, of which later ones win."""
    options: HelmOptions
    take_over: bool
    write_only: Mapping[str, Any]
    """The values that are WriteOnly. The layers have a stand-in for each."""

    @property
    def id(self) -> str:
        return f"{self.namespace}/{self.name}"

    def flag(self, owner: Owner, name: str) -> Expr:
        value = getattr(self.options, name)
        return fn.tobool(owner.hold(value)) if is_token(value) else literal(value)

    def count_if_late(self, owner: Owner) -> Expr:
        """The count of a rendering that is needed only if the plan's had stand-ins."""
        return late(lambda: str(int(self.has_late_values(owner))))

    def has_late_values(self, owner: Owner) -> bool:
        """Whether one may wait for a resource. Call it at synth."""
        return any(may_wait(owner.stack, token) for token in tokens_in(self.layers))


def release_of(
    owner: Owner,
    chart: HelmChart,
    namespace: str,
    version: str | None,
    name: str | None,
    values: Values | None,
    options: HelmOptions | None,
    take_over: bool,
) -> Release:
    chart = cast(Chart, chart)
    version, namespace = owner.known("version", version), owner.known("namespace", namespace, DnsLabel)
    chart.check_version(version)
    # Never the construct's id, since a release with a new name is uninstalled.
    if (name := owner.known("release_name", name)) is None:
        name = owner.known("the chart's name", chart.name_at_synth())
        if not re.fullmatch(_NAME, name):
            raise ConfigError("the chart's name is not known at synth, or cannot be a release's; pass release_name.")
    checks.matches("release_name", name, _NAME, "up to 53 lower-case letters, digits, '-' and '.'")
    options = HelmOptions() if options is None else options
    if take_over and options.atomic is not False:
        raise ConfigError("with atomic, a failed install would delete what take_over has adopted; turn atomic off.")
    owner.name_after("Release", namespace, name)
    file, given = chart_file(owner, chart, version, options), read_layers(values)
    for warning in (warning for layer in given for warning in warnings_of_dotted_keys(layer, file)):
        owner.warn(warning)
    write_only = write_only_part(given)
    layers = [part for layer in given for part in with_tokens_apart(with_stand_ins(layer))]
    # The provider ignores reset_values when it takes a release over.
    if take_over and not any(layer and not is_token(layer) for layer in layers):
        layers.insert(0, restated_default(file.defaults))
    unchecked = path_without_schemas(owner, file) if holds_token(layers) or write_only else file.path
    source = chart.url if isinstance(chart, RepositoryChart | OciChart) else chart.location
    release = owner.release = Release(file, source, unchecked, namespace, name, layers, options, take_over, write_only)
    return release
