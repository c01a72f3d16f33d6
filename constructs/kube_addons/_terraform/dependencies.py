"""Resolves a ``depends_on``. It may name a resource, or any construct, which stands for all that is in it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, cast

from kube_addons_providers.elements import Element
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformLocal,
    TerraformModule,
    TerraformResource,
)

from .._options import checks
from .._options.errors import ConfigError
from .blocks import Blocks
from .model import StackModel
from .resolving import resolved
from .specs import Barrier, Dependencies, Dependency, addresses_of

DependsOn = Annotated[Sequence[Construct | ITerraformDependable], checks.later]


@dataclass(frozen=True)
class End:
    """Marks the end of a construct: its barrier waits for all that the library makes there."""

    barrier: Barrier
    stands_alone: bool
    """If this is true, a ``depends_on`` that names the construct leaves out what the user has nested in it."""


class Ends(dict[object, End]):
    """The end of each add-on of an app, by its construct."""


@dataclass(frozen=True)
class UsersBlock:
    """A dependency on a resource, data source or module that CDKTF writes."""

    model: StackModel
    block: ITerraformDependable

    def addresses(self) -> Sequence[str]:
        return self._addresses

    @cached_property
    def _addresses(self) -> Sequence[str]:
        return [str(resolved(self.model.stack, self.block.fqn)).removeprefix("${").removesuffix("}")]


@dataclass(frozen=True)
class _AllIn:
    """A dependency on all that is in a construct, which the app may still be filling."""

    model: StackModel
    construct: Construct

    def addresses(self) -> Sequence[str]:
        return self._addresses

    @cached_property
    def _addresses(self) -> Sequence[str]:
        ends, inside = self.model.app.of(Ends), self.construct.node.find_all()
        of_addons = (name for item in inside if item in ends for name in ends[item].barrier.addresses())
        return [*of_addons, *map(_address, _users_blocks(self.model, inside))]


def dependencies(blocks: Blocks, depends_on: DependsOn) -> Dependencies:
    checks.instance("depends_on", depends_on, list, tuple)
    return [_dependency(blocks, item) for item in depends_on]


def _dependency(blocks: Blocks, item: Construct | ITerraformDependable) -> Dependency:
    end = blocks.model.app.of(Ends).get(item) if isinstance(item, Construct) else None
    if hasattr(type(item), "fqn") and end is None:
        return UsersBlock(blocks.model, cast(ITerraformDependable, item))
    if not isinstance(item, Construct):
        raise ConfigError(f"depends_on holds a {type(item).__name__}; pass add-ons, resources or other constructs.")
    path = item.node.path
    is_around = f"{blocks.path}/".startswith(f"{path}/") or not path
    if is_around and end is None:
        raise ConfigError(f"depends_on holds {path or 'the app'}, which this is a part of; name the other parts.")
    if not path.startswith(f"{blocks.stack_path}/"):
        raise ConfigError(f"{path} is in another stack; use stack.add_dependency.")
    # If the named add-on contains this one, only its own resources count. Otherwise its children would wait for each
    # other.
    if end is not None and (end.stands_alone or is_around):
        return end.barrier
    return _AllIn(blocks.model, item)


def read_by(blocks: Blocks, after: Dependencies) -> str:
    """Returns a text with the address of all that the construct's tokens, overrides and ``after`` lead to.

    It follows the user's own blocks, which may lead on to other add-ons. Call it at synth.
    """
    model = blocks.model
    overridden = [block.override_of("depends_on") for block in blocks.elements.values()]
    texts = [json.dumps([addresses_of(after), resolved(model.stack, [*blocks.tokens(), *filter(None, overridden)])])]
    every = model.stack.node.find_all()
    others = {
        block: _address(block)
        for block in (*_users_blocks(model, every), *(item for item in every if isinstance(item, TerraformLocal)))
    }
    for text in texts:
        for block in [block for block, name in others.items() if names(text, name)]:
            texts.append(json.dumps(resolved(model.stack, block.to_terraform())))
            del others[block]
    return "\n".join(texts)


def names(text: str, address: str) -> bool:
    return address in text and bool(re.search(rf"{re.escape(address)}(?![-\w])", text))


def _users_blocks(model: StackModel, constructs: Sequence[object]) -> Iterator[Element | TerraformModule]:
    own = {id(block.construct) for block in model.blocks}
    return (item for item in constructs if isinstance(item, Element | TerraformModule) and id(item) not in own)


def _address(block: Element | TerraformModule | TerraformLocal) -> str:
    if isinstance(block, TerraformLocal):
        return f"local.{block.friendly_unique_id}"
    if isinstance(block, TerraformModule):
        return f"module.{block.friendly_unique_id}"
    mode = "" if isinstance(block, TerraformResource) else "data."
    return f"{mode}{block.terraform_resource_type}.{block.friendly_unique_id}"
