"""The CDKTF constructs behind the library's blocks.

A construct holds only what the user sets on it. It overrides none of the methods that CDKTF calls, since each such call
would be a round trip between Node and Python. One ``Writer`` adds the bodies of all blocks to the stack.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

import jsii

from .framework import (
    Construct,
    IResolvable,
    IResolveContext,
    IStringProducer,
    Lazy,
    TerraformDataSource,
    TerraformElement,
    TerraformResource,
    implements,
)
from .values import Value, to_json

Element = TerraformResource | TerraformDataSource


class Small:
    """A resource or data source of one of the library's own bindings."""

    fixed_arguments: Sequence[str] = ()
    """An override of one of these has no effect."""
    dropped_arguments: Sequence[str] = ()
    """The paths that the user has overridden with None. CDKTF keeps no trace of those."""

    def __init__(self, scope: Construct, id: str, type: str, name: str) -> None:
        # CDKTF's own methods do the same, after type checks that would take a tenth of a fleet's synth.
        jsii.create(self.__class__, self, [scope, id, {"terraformResourceType": type}])
        jsii.invoke(self, "overrideLogicalId", [name])

    def add_override(self, path: str, value: Any) -> None:
        if path not in self.fixed_arguments:
            self.dropped_arguments = [*self.dropped_arguments, *[path] * (value is None)]
            super().add_override(path, value)  # type: ignore[misc]


class SmallResource(Small, TerraformResource):
    pass


class SmallDataSource(Small, TerraformDataSource):
    pass


@implements(IStringProducer)
class _AtSynth:
    def __init__(self, value: Value) -> None:
        self._value = value

    def produce(self, context: object) -> str:
        return self._value.to_json()


def for_cdktf(data: object) -> Any:
    """Returns ``data`` as an argument of a CDKTF construct.

    A Value that names a block becomes a token, since the user may still rename that block.
    """
    return to_json(
        data, lambda value: Lazy.string_value(_AtSynth(value)) if value.names_a_resource else value.to_json()
    )


Write = Callable[[bool], Mapping[str, object]]
"""CDKTF goes over a stack twice. The argument is True the first time, when it only looks for tokens of other stacks."""


@implements(IResolvable)
class _Blocks:
    def __init__(self, write: Write) -> None:
        self._write = write

    @property
    def creation_stack(self) -> list[str]:
        return []

    def resolve(self, context: IResolveContext) -> Any:
        return self._write(context.preparing)


class Writer(TerraformElement):
    """Adds to the stack what a function returns at synth."""

    def __init__(self, scope: Construct, id: str, write: Write) -> None:
        super().__init__(scope, id)
        self._blocks = _Blocks(write)

    def to_terraform(self) -> Any:
        return self._blocks

    def to_hcl_terraform(self) -> NoReturn:
        # CDKTF's HCL writer drops `removed` blocks, which keep things from being deleted, and breaks escaped text.
        raise NotImplementedError("kube_addons writes Terraform JSON only. Synthesize without --hcl.")
