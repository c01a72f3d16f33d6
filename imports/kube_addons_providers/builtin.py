"""Bindings for what is built into Terraform."""

from collections.abc import Sequence
from dataclasses import dataclass

from .arguments import Resource
from .values import Value


@dataclass(frozen=True, kw_only=True)
class TerraformData(Resource):
    TYPE = "terraform_data"
    input: Value | None = None
    triggers_replace: Sequence[Value] | Value | None = None
