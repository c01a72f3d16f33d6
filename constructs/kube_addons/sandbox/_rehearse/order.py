"""Which stacks read each other's outputs, and so are rehearsed together, in order."""

from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from ..._stacks.stack import Stack, blocks
from .._errors import UsageError

_INPUT = "cross-stack-reference-input-"


def origins(stack: Stack) -> dict[str, str]:
    """By the address of each remote state that CDKTF has made, the name of the stack that it reads."""
    return {
        block.address: block.name.removeprefix(_INPUT)
        for block in blocks(stack.configuration)
        if block.type == "terraform_remote_state" and block.name.startswith(_INPUT)
    }


def as_read_by_others(stack: Stack, output: str) -> str:
    return f"${{data.terraform_remote_state.{_INPUT}{stack.name}.outputs.{output}}}"


def groups(stacks: Sequence[Stack]) -> list[list[Stack]]:
    by_name = {stack.name: stack for stack in stacks}
    needs = {stack.name: sorted({*origins(stack).values(), *stack.dependencies} & by_name.keys()) for stack in stacks}
    try:
        in_order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise UsageError(f"These stacks depend on each other: {', '.join(error.args[1])}.") from None
    found: list[set[str]] = []
    for name, needed in needs.items():
        linked = [group for group in found if group & {name, *needed}]
        found = [group for group in found if group not in linked] + [{name, *needed}.union(*linked)]
    return [[by_name[name] for name in in_order if name in group] for group in sorted(found, key=min)]
