"""A small binding for a release with write-only values. The prebuilt package would add to the time of an import."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._provider import Provider
from .arguments import Resource
from .framework import Construct
from .values import Value


class WriterProvider(Provider):
    SOURCE = "hashicorp/helm"
    VERSION = ">= 3.1.1"

    def __init__(self, scope: Construct, id: str, *, alias: str, settings: Mapping[str, Any]) -> None:
        super().__init__(scope, id, alias, {"kubernetes": settings})


@dataclass(frozen=True, kw_only=True)
class Release(Resource):
    TYPE = "helm_release"
    name: Value
    namespace: Value
    chart: Value
    values: Sequence[Value]
    set_wo: Value
    set_wo_revision: int | Value
    take_ownership: bool
    upgrade_install: bool
    max_history: int
    wait: bool
