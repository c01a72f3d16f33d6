"""What a token stands for. Ask only at synth: sooner, the app may not be complete."""

import re

from kube_addons_providers.framework import DefaultTokenResolver, StringConcat, TerraformStack, Tokenization

_VARIABLE = r"\$\{(?:var|data\.terraform_remote_state)\.[-\w.]+\}"


def resolved(stack: TerraformStack, value: object) -> object:
    return Tokenization.resolve(value, scope=stack, resolver=DefaultTokenResolver(StringConcat()), preparing=True)


def may_wait(stack: TerraformStack, value: object) -> bool:
    """Whether the value may depend on a resource of the stack. Variables and other stacks' values never do."""
    return "${" in re.sub(_VARIABLE, "", str(resolved(stack, value)))
