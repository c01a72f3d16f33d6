"""Chart values that are WriteOnly. The release's layers get a stand-in for each, and ``set_wo`` the real one."""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any, cast

from kube_addons_providers.elements import Element, arguments_of
from kube_addons_providers.framework import TerraformResource

from .._apply.owner import Owner
from .._objects.withheld import WRITE_ONLY_STAND_IN
from .._options import checks
from .._options.mappings import merged
from .._options.tokens import is_token
from .._options.write_only import WriteOnly, check_secret
from .._terraform.blocks import override, reference
from .._terraform.expressions import Expr, Operand, fn, literal, unmarked
from .._terraform.memory import PLAN_TIME, remembered
from .._terraform.versions import require_write_only

_NOT_ARGUMENTS = ("//", "depends_on", "lifecycle", "provider", "metadata", "set_wo", "set_wo_revision")
# Terraform ignores a change of these two, so neither leads to an upgrade.
_IGNORED = ("upgrade_install", "repository_username")


def with_stand_ins(value: Any) -> Any:
    if isinstance(value, WriteOnly):
        check_secret("a value", value)
        return f"{WRITE_ONLY_STAND_IN}{value.revision}"
    if isinstance(value, Mapping) and not is_token(value):
        return {key: with_stand_ins(item) for key, item in value.items()}
    return list(map(with_stand_ins, value)) if isinstance(value, list | tuple) and not is_token(value) else value


def write_only_part(layers: Sequence[object]) -> dict[str, Any]:
    """The branches of the merged values that lead to a WriteOnly."""
    plain = (layer for layer in layers if isinstance(layer, Mapping) and not is_token(layer))
    part = _branches(reduce(merged, plain, dict[str, Any]()))
    for key in part:
        checks.matches("the top key of a WriteOnly value", key, r"[A-Za-z][-\w]*", "letters, digits, '-' and '_'")
    return part


def _branches(values: Mapping[str, Any]) -> dict[str, Any]:
    """Helm replaces a list as a whole, so one that holds a WriteOnly is kept whole."""
    held = {key: item for key, item in values.items() if _holds_one(item)}
    return {key: _branches(item) if isinstance(item, Mapping) else item for key, item in held.items()}


def _holds_one(value: object) -> bool:
    if isinstance(value, Mapping | list | tuple):
        return any(map(_holds_one, value.values() if isinstance(value, Mapping) else value))
    return isinstance(value, WriteOnly)


def revision_of_write(owner: Owner) -> Expr:
    """A number that rises whenever the release is upgraded, for any reason.

    The provider sends write-only values only with a higher revision. Any other upgrade would deploy the stand-ins.
    """

    def arguments() -> object:
        given = arguments_of(cast(TerraformResource, owner.elements["release"]))
        return {name: value for name, value in given.items() if name not in (*_NOT_ARGUMENTS, *_IGNORED)}

    require_write_only(owner.stack)
    owner.helpers.add("written")
    digest = unmarked(fn.sha256(fn.jsonencode(owner.late_local("arguments", arguments))))
    record = owner.declare("written", remembered(PLAN_TIME, until_changed=[digest]))
    return fn.tonumber(fn.formatdate("YYYYMMDDhhmmss", reference(record).attr("input")))


def write_with(owner: Owner, resource: Element, values: Mapping[str, Any], revision: Expr) -> None:
    # The provider reads a literal as YAML, and merges it into the values.
    items = [
        {"name": key, "type": "literal", "value": fn.jsonencode(_operand(owner, item))} for key, item in values.items()
    ]
    override(resource, "set_wo", literal(cast(Operand, items)))
    override(resource, "set_wo_revision", revision)


def _operand(owner: Owner, value: Any) -> Operand:
    if isinstance(value, WriteOnly | str):
        return owner.expression(value.value if isinstance(value, WriteOnly) else value)
    if is_token(value):
        return owner.hold(value)
    if isinstance(value, Mapping):
        return fn.zipmap(_operand(owner, list(value)), _operand(owner, list(value.values())))
    return [_operand(owner, item) for item in value] if isinstance(value, list | tuple) else literal(value)
