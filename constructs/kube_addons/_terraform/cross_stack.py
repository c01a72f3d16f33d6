"""Keeps a value of another stack sensitive.

CDKTF passes it through that stack's outputs and a remote state, which drops the mark. So a second output says whether
the value had one, and this stack puts it back.
"""

import json
import re
from typing import cast

from kube_addons_providers.framework import App, TerraformOutput, TerraformStack

from .expressions import choose, fn, literal, variable
from .resolving import resolved

_OUTPUT = "cross-stack-output-"
_QUESTION = "issensitive("


def with_sensitivity(stack: TerraformStack, value: object) -> object:
    """Returns the value with each sensitive value of another stack marked as sensitive again. Call it at synth."""
    text = json.dumps(resolved(stack, value))
    if "data.terraform_remote_state." not in text:
        return value
    for origin in stack.dependencies:
        for output in origin.node.children:
            source = output.node.id.removeprefix(_OUTPUT)
            is_value = isinstance(output, TerraformOutput) and source != output.node.id and _QUESTION not in source
            if is_value and f".outputs.{cast(TerraformOutput, output).friendly_unique_id}" in text:
                text = _marked(text, stack, origin, source)
    return json.loads(text)


def _marked(text: str, stack: TerraformStack, origin: TerraformStack, source: str) -> str:
    # As JSON, a value is sensitive if any part of it is.
    question = fn.issensitive(fn.jsonencode(variable(source))).code
    value, was_sensitive = (variable(_from_stack(stack, origin, code)) for code in (source, question))
    # A conditional would pass on the mark of the side that it does not choose.
    marked = literal([value, fn.sensitive(value)]).at(choose(was_sensitive, 1, 0))
    return re.sub(re.escape(value.code) + r"(?![-\w])", lambda _: marked.code, text)


def _from_stack(stack: TerraformStack, origin: TerraformStack, code: str) -> str:
    token = App.of(stack).cross_stack_reference(origin, stack, code)
    return str(resolved(stack, token)).removeprefix("${").removesuffix("}")
