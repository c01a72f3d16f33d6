"""What a ``depends_on`` may name: a resource, or any construct, which stands for all that is in it."""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import cast

from kube_addons_providers.elements import Group, Ordered, address
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformDataSource,
    TerraformModule,
    TerraformResource,
)

from .._options import checks
from .._options.errors import ConfigError
from .site import Dependencies, Site

DependsOn = Sequence[Construct | ITerraformDependable]


def dependencies(site: Site, depends_on: DependsOn) -> Dependencies:
    checks.instance("depends_on", depends_on, list, tuple)
    return [_dependency(site, item) for item in depends_on]


def _dependency(site: Site, item: Construct | ITerraformDependable) -> ITerraformDependable | Group:
    is_addon = isinstance(item, Construct) and isinstance(item.node.try_find_child("ready"), Ordered)
    if hasattr(type(item), "fqn") and not is_addon:
        return cast(ITerraformDependable, item)
    if not isinstance(item, Construct):
        raise ConfigError(f"depends_on holds a {type(item).__name__}; pass add-ons, resources or other constructs.")
    path = item.node.path
    is_around = f"{site.path}/".startswith(f"{path}/") or not path
    if is_around and not is_addon:
        raise ConfigError(f"depends_on holds {path or 'the app'}, which this is a part of; name the other parts.")
    if not path.startswith(f"{site.stack_path}/"):
        raise ConfigError(f"{path} is in another stack; use stack.add_dependency.")
    # An add-on that holds this one counts alone, or all that is nested in it would wait for each other.
    return Group(cache(partial(_addresses, item, nested=not is_around)))


def _addresses(construct: Construct, *, nested: bool) -> list[str]:
    """Asked at synth, since a construct can be named before it is filled."""
    return list(_ends(construct.node.find_all() if nested else construct.node.children, users_own=nested))


def _ends(constructs: Sequence[object], *, users_own: bool) -> Iterator[str]:
    for item in constructs:
        if isinstance(item, TerraformResource | TerraformDataSource):
            if item.is_end if isinstance(item, Ordered) else users_own:
                yield address(item)
        elif users_own and isinstance(item, TerraformModule):
            yield f"module.{item.friendly_unique_id}"
