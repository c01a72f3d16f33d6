"""Finds out what a token stands for."""

from kube_addons_providers.framework import DefaultTokenResolver, StringConcat, TerraformStack, Tokenization


def resolved(stack: TerraformStack, value: object) -> object:
    return Tokenization.resolve(value, scope=stack, resolver=DefaultTokenResolver(StringConcat()), preparing=True)
