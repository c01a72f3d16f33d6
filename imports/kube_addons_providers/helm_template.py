"""A small binding for rendering a chart. The prebuilt one would add to the time of an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .arguments import DataSource
from .values import Value


@dataclass(frozen=True, kw_only=True)
class DataTemplate(DataSource):
    TYPE = "helm_template"
    name: Value
    namespace: Value
    chart: Value
    values: Sequence[Value] | Value
    set: Sequence[Mapping[str, Value]] | None = None
    kube_version: Value
    api_versions: Sequence[Value]
    skip_tests: bool
    disable_webhooks: bool
    dependency_update: bool
    manifest: Value
    manifests: Mapping[str, Value] | Value
    notes: Value
