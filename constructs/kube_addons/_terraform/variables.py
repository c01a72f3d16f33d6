"""Reads a Terraform variable at synth, for the few texts that Python has to know."""

import json
import os
import re
from contextlib import suppress

from kube_addons_providers.framework import TerraformStack, TerraformVariable

from .._options.errors import ConfigError
from .._options.tokens import TOKEN_IN_TEXT
from .expressions import fn, variable
from .parts import parts_of
from .resolving import resolved
from .templates import template


class _Variables:
    """What synth has found out about the variables of one stack."""

    def __init__(self) -> None:
        self.by_name: dict[str, TerraformVariable] = {}
        self.pinned: set[str] = set()


def known_text(stack: TerraformStack, option: str, text: str, *, may_hide: bool = False) -> str:
    """Returns the text with the value of each variable in it. A plan then stops if a variable has another value.

    With ``may_hide``, a sensitive variable stays as ``${var.name}``. Otherwise it is an error.
    """

    def value_of(token: re.Match[str]) -> str:
        found = _variable(stack, option, token[0])
        name = found.friendly_unique_id
        if found.sensitive and may_hide:
            return f"${{var.{name}}}"
        if found.sensitive:
            raise ConfigError(f"{option} would put the sensitive variable {name} in cdk.tf.json; use another one.")
        value = _value(option, found)
        _pin(stack, found, option, value)
        return value

    return TOKEN_IN_TEXT.sub(value_of, text)


def secret_text(stack: TerraformStack, option: str, text: str) -> str:
    """Returns the text with the value of each variable in it, sensitive or not. Put it in no stack and no message."""
    return TOKEN_IN_TEXT.sub(lambda token: _value(option, _variable(stack, option, token[0])), text)


def variable_of(stack: TerraformStack, token: object) -> TerraformVariable | None:
    """Returns the variable of this stack that the token stands for, or None if it stands for anything else."""
    if not (match := re.fullmatch(r"\$\{var\.([-\w]+)\}", str(resolved(stack, token)))):
        return None
    variables = parts_of(stack).of(_Variables)
    if match[1] not in variables.by_name:
        found = (item for item in stack.node.find_all() if isinstance(item, TerraformVariable))
        variables.by_name = {item.friendly_unique_id: item for item in found}
    return variables.by_name.get(match[1])


def value_at_synth(declared: TerraformVariable) -> object:
    """Returns what the environment or the default gives the variable, or None. A plan may give it another value."""
    text = os.environ.get(f"TF_VAR_{declared.friendly_unique_id}")
    if text is None or declared.type in (None, "string"):
        return declared.default if text is None else text
    # Terraform reads the text as HCL, of which JSON is a part.
    with suppress(ValueError):
        return json.loads(text)
    return None


def _variable(stack: TerraformStack, option: str, token: str) -> TerraformVariable:
    if (found := variable_of(stack, token)) is None:
        raise ConfigError(
            f"{option} is read at synth, but holds a value that only Terraform can work out; "
            "pass plain text, or a TerraformVariable of this stack."
        )
    return found


def _value(option: str, declared: TerraformVariable) -> str:
    name = declared.friendly_unique_id
    if (value := os.environ.get(f"TF_VAR_{name}", declared.default)) is None:
        raise ConfigError(f"{option} is read at synth, and needs the variable {name}; set TF_VAR_{name}.")
    return str(value)


def _pin(stack: TerraformStack, declared: TerraformVariable, option: str, value: str) -> None:
    pinned = parts_of(stack).of(_Variables).pinned
    if (name := declared.friendly_unique_id) not in pinned:
        pinned.add(name)
        message = f"The app was synthesized with {name} = {value!r}, for {option}. Set TF_VAR_{name} for the synth too."
        declared.add_validation(
            condition=fn.tostring(variable("var").attr(name)).equals(value).to_json(),
            error_message=template(message).to_json(),
        )
