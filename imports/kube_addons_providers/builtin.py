"""Bindings for what is built into Terraform."""

from collections.abc import Mapping
from typing import Any, TypedDict, Unpack

from ._base import Dependencies, Resource
from .framework import Construct, TerraformElement

__all__ = ["Blocks", "TerraformData"]


class TerraformDataArguments(TypedDict, total=False):
    input: str
    lifecycle: Mapping[str, Any]


class TerraformData(Resource):
    TYPE = "terraform_data"

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        depends_on: Dependencies = (),
        **arguments: Unpack[TerraformDataArguments],
    ) -> None:
        super().__init__(scope, id, None, depends_on, arguments)


class Blocks(TerraformElement):
    """Top-level ``locals``, ``removed`` and ``import`` blocks. CDKTF's own need Terraform at synth."""

    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        self.locals: dict[str, Any] = {}
        self.removed: list[Mapping[str, Any]] = []
        self.imports: list[Mapping[str, Any]] = []

    def to_terraform(self) -> Any:
        blocks = {"locals": self.locals, "removed": self.removed, "import": self.imports}
        return {name: content for name, content in blocks.items() if content}
