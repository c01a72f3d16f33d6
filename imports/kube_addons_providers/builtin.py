"""Bindings for what is built into Terraform."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, Unpack

from ._base import Block, Blocks, Dependencies, Resource, reference, unregistered

__all__ = ["Block", "Blocks", "Resource", "TerraformData", "reference", "unregistered"]


class TerraformDataArguments(TypedDict, total=False):
    count: int
    input: str
    triggers_replace: Sequence[str]
    lifecycle: Mapping[str, Any]


class TerraformData(Resource):
    TYPE = "terraform_data"

    def __init__(
        self,
        blocks: Blocks,
        id: str,
        *,
        depends_on: Dependencies = (),
        **arguments: Unpack[TerraformDataArguments],
    ) -> None:
        super().__init__(blocks, id, None, depends_on, arguments)
