"""A small binding for rendering a chart. The prebuilt one would add to the time of an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .arguments import DataSource
from .values import Value


@dataclass(frozen=True, kw_only=True)
class DataTemplate(DataSource):
    """The arguments that name the chart and the release are taken from a ``helm_release``."""

    TYPE = "helm_template"
    values: Sequence[Value] | Value
    kube_version: Value
    api_versions: Sequence[Value]
    skip_tests: bool
    manifest: Value
    manifests: Mapping[str, Value] | Value
    notes: Value
