"""Passes WriteOnly values to a chart. The layers get a stand-in for each, and ``set_wo`` gets the real one."""

import json
from collections.abc import Mapping
from typing import Any

from .._apply.owner import Owner
from .._objects.charts.paths import by_path
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import is_token
from .._options.write_only import WriteOnly
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, Operand, fn, literal, unmarked
from .._terraform.memory import PLAN_TIME, remembered
from .._terraform.model import Draft
from .._terraform.specs import Block

_NOT_ARGUMENTS = ("//", "depends_on", "lifecycle", "provider", "metadata", "set_wo", "set_wo_revision")
# Terraform ignores a change of these two, so neither leads to an upgrade.
_IGNORED = ("upgrade_install", "repository_username")


class _Writing(list[Owner]):
    """The add-ons of a cluster whose release has write-only values."""

    def finish(self, draft: Draft) -> None:
        for owner in self:
            release = owner.elements["release"]
            given = {**(release.own or {}), **present(set=release.more.get("set"))}.items()
            owner.json("arguments", {name: value for name, value in given if name not in (*_NOT_ARGUMENTS, *_IGNORED)})


def revision_of_write(owner: Owner) -> Expr:
    """Returns a number that rises whenever the release is upgraded, for any reason.

    The provider sends write-only values only with a higher revision. Any other upgrade would deploy the stand-ins.
    """
    owner.inventory.parts.of(_Writing).append(owner)
    owner.model.versions.needs_write_only = True
    owner.helpers.add("written")
    digest = unmarked(fn.sha256(fn.jsonencode(owner.planned("arguments"))))
    record = owner.declare("written", remembered(PLAN_TIME, until_changed=[digest]))
    return fn.tonumber(fn.formatdate("YYYYMMDDhhmmss", reference(record).attr("input")))


def write_with(owner: Owner, resource: Block, values: Mapping[str, Any], revision: Expr) -> None:
    resource.more["set_wo"] = literal([_setting(owner, path, value) for path, value in by_path(values)])
    resource.more["set_wo_revision"] = revision


def _setting(owner: Owner, path: str, value: Any) -> Operand:
    checks.known("the key of a WriteOnly value", path.replace("\\", ""), "its path is written at synth")
    if isinstance(value, WriteOnly | str):
        text = owner.expression(value.value if isinstance(value, WriteOnly) else value)
        return {"name": path, "type": "string", "value": fn.replace(text, r"/[\\,{]/", r"\$0")}
    if value is None or (isinstance(value, int) and not is_token(value)):
        return {"name": path, "type": "auto", "value": json.dumps(value)}
    raise ConfigError(
        f"{path} is in a list with a WriteOnly, where Helm takes only text, whole numbers, booleans and None."
    )
