"""A small binding for reading objects with the kubernetes provider, whose prebuilt package is slow to import."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ._provider import Provider
from .arguments import DataSource
from .framework import Construct
from .values import Value


class LookupProvider(Provider):
    SOURCE = "hashicorp/kubernetes"
    VERSION = ">= 2.38.0"
    late_settings: Callable[[], Mapping[str, Any]] = dict
    """Gives further settings at synth."""

    def __init__(self, scope: Construct, id: str, *, alias: str, settings: Mapping[str, Any]) -> None:
        super().__init__(scope, id, alias, settings)

    def to_terraform(self) -> Any:
        for key, value in self.late_settings().items():
            self.add_override(key, value)
        return super().to_terraform()


@dataclass(frozen=True, kw_only=True)
class DataResources(DataSource):
    TYPE = "kubernetes_resources"
    api_version: Value
    kind: Value
    field_selector: Value | None = None
    label_selector: Value | None = None
    namespace: Value | None = None
    objects: Value | None = None
