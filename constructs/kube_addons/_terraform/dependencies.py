"""Resolves a ``depends_on``. It may name a resource, or any construct, which stands for all that is in it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, cast
from weakref import WeakKeyDictionary

from kube_addons_providers.elements import Element, Group, Ordered, address
from kube_addons_providers.framework import Construct, ITerraformDependable, TerraformModule, TerraformStack

from .._options import checks
from .._options.errors import ConfigError
from .blocks import Blocks, Dependencies
from .resolving import resolved

DependsOn = Annotated[Sequence[Construct | ITerraformDependable], checks.later]


@dataclass(frozen=True)
class End:
    """Marks the end of a construct: its barrier waits for all that the library makes there."""

    barrier: Group
    stands_alone: bool
    """If this is true, a ``depends_on`` that names the construct leaves out what the user has nested in it."""


ends: WeakKeyDictionary[object, End] = WeakKeyDictionary()


def dependencies(blocks: Blocks, depends_on: DependsOn) -> Dependencies:
    checks.instance("depends_on", depends_on, list, tuple)
    return [_dependency(blocks, item) for item in depends_on]


def _dependency(blocks: Blocks, item: Construct | ITerraformDependable) -> Group:
    end = ends.get(item) if isinstance(item, Construct) else None
    if hasattr(type(item), "fqn") and end is None:
        fqn = cast(ITerraformDependable, item).fqn
        return Group(cache(lambda: [str(resolved(blocks.stack, fqn)).removeprefix("${").removesuffix("}")]))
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
    return Group(cache(lambda: list(_addresses(item))))


def _addresses(construct: Construct) -> Iterator[str]:
    """Yields the address of all that is in the construct. It runs at synth, since a construct can be filled later."""
    for item in construct.node.find_all():
        if item in ends:
            yield from ends[item].barrier.addresses()
        elif isinstance(item, Element | TerraformModule) and not isinstance(item, Ordered):
            yield _address(item)


def read_by_users_blocks(stack: TerraformStack, depends_on: DependsOn) -> list[str]:
    """Returns the JSON of each block of the user's that ``depends_on`` leads to, directly or not. Call it at synth."""
    named = [item for item in depends_on if isinstance(item, Construct) and item not in ends]
    waiting = [block for item in named for block in _users_blocks(item)]
    others = {block: _address(block) for block in _users_blocks(stack) if block not in waiting} if waiting else {}
    texts = []
    for block in waiting:
        texts.append(text := json.dumps(resolved(stack, block.to_terraform())))
        for other in [other for other, name in others.items() if re.search(rf"{re.escape(name)}(?![-\w])", text)]:
            waiting.append(other)
            del others[other]
    return texts


def _users_blocks(construct: Construct) -> list[Element | TerraformModule]:
    found = (item for item in construct.node.find_all() if isinstance(item, Element | TerraformModule))
    return [item for item in found if not isinstance(item, Ordered)]


def _address(block: Element | TerraformModule) -> str:
    return f"module.{block.friendly_unique_id}" if isinstance(block, TerraformModule) else address(block)
