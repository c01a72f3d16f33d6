"""What a ``depends_on`` may name: a resource, or any construct, which stands for all that is in it."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import cast

from kube_addons_providers.elements import Element, Group, Ordered, address
from kube_addons_providers.framework import (
    Construct,
    ITerraformDependable,
    TerraformModule,
)

from .._options import checks
from .._options.errors import ConfigError
from .site import Dependencies, Site

DependsOn = Sequence[Construct | ITerraformDependable]


def dependencies(site: Site, depends_on: DependsOn) -> Dependencies:
    checks.instance("depends_on", depends_on, list, tuple)
    return [_dependency(site, item) for item in depends_on]


def _dependency(site: Site, item: Construct | ITerraformDependable) -> ITerraformDependable | Group:
    end = item.node.try_find_child("ready") if isinstance(item, Construct) else None
    is_addon = isinstance(end, Ordered)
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
    # An add-on that holds this one counts alone too, or all that is nested in it would wait for each other.
    if isinstance(end, Ordered) and (end.stands_alone or is_around):
        return cast(ITerraformDependable, end)
    return Group(cache(lambda: list(_addresses(item))))


def _addresses(construct: Construct) -> Iterator[str]:
    """Asked at synth, since a construct can be named before it is filled."""
    for item in construct.node.find_all():
        if isinstance(item, TerraformModule):
            yield f"module.{item.friendly_unique_id}"
        elif isinstance(item, Element) and (not isinstance(item, Ordered) or item.is_end):
            yield address(item)
