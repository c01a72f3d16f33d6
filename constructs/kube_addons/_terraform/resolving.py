"""Finds out what a token stands for. Call these only at synth, since the app may not be complete before."""

import re

from kube_addons_providers.framework import DefaultTokenResolver, StringConcat, TerraformStack, Tokenization

# This matches what a plan may not know: a resource, whose type has an underscore; a local, module or data source, which
# may read one; or a function that only the apply evaluates.
_MAY_WAIT = re.compile(
    r"(?<![-.\w])(?:(?:[a-z0-9]+_\w+|local|module|data(?!\.terraform_remote_state\.))\.[A-Za-z_]"
    r"|(?:timestamp|uuid|bcrypt)\()"
)


def resolved(stack: TerraformStack, value: object) -> object:
    return Tokenization.resolve(value, scope=stack, resolver=DefaultTokenResolver(StringConcat()), preparing=True)


def may_wait(stack: TerraformStack, value: object) -> bool:
    """Whether the value may depend on a resource of the stack. Variables and other stacks' values never do."""
    text = str(resolved(stack, value))
    return "${" in text and bool(_MAY_WAIT.search(text))
