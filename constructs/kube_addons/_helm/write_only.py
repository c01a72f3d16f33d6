"""Chart values that are WriteOnly. The release's layers get a stand-in for each, and ``set_wo`` the real one."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

from .._apply.owner import Owner
from .._objects.withheld import WRITE_ONLY_STAND_IN
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import merged
from .._options.tokens import is_token
from .._options.write_only import WriteOnly, check_secret
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, Operand, fn, literal, unmarked
from .._terraform.memory import PLAN_TIME, remembered
from .._terraform.specs import Block
from .late import LastSteps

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
    return _branches(reduce(merged, plain, dict[str, Any]()))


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
        given = owner.elements["release"].own or {}
        return {name: value for name, value in given.items() if name not in (*_NOT_ARGUMENTS, *_IGNORED)}

    owner.model.versions.needs_write_only = True
    owner.helpers.add("written")
    owner.inventory.parts.of(LastSteps).append(lambda: owner._local("arguments", arguments()))  # noqa: SLF001
    digest = unmarked(fn.sha256(fn.jsonencode(owner.planned("arguments"))))
    record = owner.declare("written", remembered(PLAN_TIME, until_changed=[digest]))
    return fn.tonumber(fn.formatdate("YYYYMMDDhhmmss", reference(record).attr("input")))


def write_with(owner: Owner, resource: Block, values: Mapping[str, Any], revision: Expr) -> None:
    items = [item for key, value in values.items() for item in _settings(owner, _escaped(key), value)]
    resource.more["set_wo"] = literal(items)
    resource.more["set_wo_revision"] = revision


def _settings(owner: Owner, path: str, value: Any) -> Iterator[Operand]:
    """One for each value, in the syntax of Helm's ``--set``."""
    if isinstance(value, WriteOnly | str):
        text = owner.expression(value.value if isinstance(value, WriteOnly) else value)
        yield {"name": path, "type": "string", "value": fn.replace(text, r"/[\\,{]/", r"\$0")}
    elif value is None or (isinstance(value, int) and not is_token(value)):
        yield {"name": path, "type": "auto", "value": json.dumps(value)}
    elif isinstance(value, Mapping) and value and not is_token(value):
        for key, item in value.items():
            yield from _settings(owner, f"{path}.{_escaped(key)}", item)
    elif isinstance(value, list | tuple) and value and not is_token(value):
        for index, item in enumerate(value):
            yield from _settings(owner, f"{path}[{index}]", item)
    else:
        raise ConfigError(
            f"{path} is in a list with a WriteOnly, where Helm takes only text, whole numbers, booleans and None."
        )


def _escaped(key: str) -> str:
    checks.known("the key of a WriteOnly value", key, "its path is written at synth")
    return re.sub(r"[\\.,=\[]", r"\\\g<0>", key)
