"""Passes WriteOnly values to a chart. The layers get a stand-in for each, and ``set_wo`` gets the real one."""

import json
from collections.abc import Mapping
from typing import Any, cast

from kube_addons_providers.arguments import Lifecycle
from kube_addons_providers.builtin import TerraformData

from .._apply.owner import Owner
from .._charts.release import Release
from .._objects.charts.paths import by_path
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import is_token
from .._options.write_only import WriteOnly
from .._terraform.blocks import bare_reference, reference
from .._terraform.expressions import Expr, Operand, fn, literal, unmarked
from .._terraform.memory import NONCE, PLAN_TIME, remembered
from .._terraform.model import Draft
from .._terraform.specs import Block
from .._terraform.templates import template
from .history import WRITTEN, History

_NOT_ARGUMENTS = ("//", "depends_on", "lifecycle", "provider", "metadata", "set_wo", "set_wo_revision")
# Terraform ignores a change of these two, so neither leads to an upgrade.
_IGNORED = ("upgrade_install", "repository_username")


class _Writing(list[Owner]):
    """The add-ons of a cluster whose release has write-only values."""

    def finish(self, draft: Draft) -> None:
        for owner in self:
            release = owner.elements["release"]
            # The resource's own `replace` changes after the first deploy, and Terraform ignores that.
            flags = {"replace": cast(Release, owner.release).options.replace}
            given = {**(release.own or {}), **flags, **present(set=release.more.get("set"))}.items()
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


def stop_upgrade_without_values(owner: Owner, resource: Block, history: History, revision: Expr) -> None:
    """Stops a plan in which the provider upgrades by itself, as it does after a change of the version by hand."""
    lifecycle: Lifecycle = {"ignore_changes": ["input"], "replace_triggered_by": [bare_reference(resource)]}
    last = owner.declare("last_upgrade", TerraformData(input=NONCE, lifecycle=lifecycle))
    # A new record would count as an upgrade, and an imported one does not.
    owner.adopt(
        last, template("none"), None, for_each=fn.toset(owner.inventory.connection.if_reached(literal(["once"])))
    )
    is_upgraded = reference(last).attr("input").equals(NONCE)
    is_sent = history.written.text(f"deployed_{WRITTEN}").differs_from(fn.tostring(revision))
    owner.helpers |= {"last_upgrade", "values_check"}
    owner.stop_unless("values_check", [history.changed_by_hand_unless(~is_upgraded | is_sent)])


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
