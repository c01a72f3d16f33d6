"""Turns each ``moved_from`` into ``moved`` blocks, at synth, when all add-ons of the stack are known."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from weakref import WeakKeyDictionary

from kube_addons_providers.elements import Element, LateBlocks, SmallResource, address
from kube_addons_providers.framework import TerraformResource, TerraformStack

from ..._options import checks
from ..._terraform.expressions import string
from ..._terraform.naming import terraform_name
from ..._terraform.site import Site
from ..identity import SHAREABLE_STAGES, STAGES, identity_of, stage_of
from .records import RECORDS

MovedFrom = str | Sequence[str] | Mapping[str, Sequence[str]]

# Every bundle that an add-on has. A construct that has left the app could have had any of them.
_BUNDLES = ("apply", "extra", "install", "secret", "sync")


@dataclass(frozen=True)
class BundleKeys:
    known: Sequence[str]
    is_complete: bool


@dataclass
class Mover:
    """An add-on, as far as moves go."""

    site: Site
    cluster: object
    formers: Mapping[str, Sequence[str]]
    """By each former path, the keys that the user listed for it."""
    bundles: dict[str, BundleKeys] = field(default_factory=dict)

    @property
    def listed_keys(self) -> list[str]:
        return [key for keys in self.formers.values() for key in keys]

    @property
    def identities(self) -> set[str]:
        """Of the objects that are known at synth."""
        return {identity_of(key) for keys in self.bundles.values() for key in keys.known}


_stacks: WeakKeyDictionary[TerraformStack, dict[str, Mover]] = WeakKeyDictionary()


def mover(site: Site, cluster: object, moved_from: MovedFrom) -> Mover:
    if site.stack not in _stacks:
        movers = _stacks[site.stack] = {}
        LateBlocks(site.stack, "kube-addons-moves", lambda: {"moved": _moved_blocks(movers)})
    _stacks[site.stack][site.inner_path] = Mover(site, cluster, _formers(site, moved_from))
    return _stacks[site.stack][site.inner_path]


def _formers(site: Site, moved_from: MovedFrom) -> dict[str, Sequence[str]]:
    names = [moved_from] if isinstance(moved_from, str) else moved_from
    checks.sequence("moved_from", list(names) if isinstance(names, Mapping) else names)
    formers: dict[str, Sequence[str]] = {}
    for name in names:
        checks.known("moved_from", name, "Terraform's addresses are made from it")
        checks.matches("moved_from", name, r"[^/]+(?:/[^/]+)*", "a construct's id, or its path such as 'platform/flux'")
        keys = names[name] if isinstance(names, Mapping) else ()
        checks.sequence(f"moved_from[{name!r}]", keys)
        for key in keys:
            checks.known(f"an item of moved_from[{name!r}]", key, "Terraform's addresses are made from it")
            allowed = "a key as the plan prints it, such as 'core/ConfigMap/shop/settings'"
            checks.matches(f"an item of moved_from[{name!r}]", key, r"[^/]+(?:/[^/]+){2,3}", allowed)
        # A name may be a path from the stack, with or without the stack's own id, or one from the same scope.
        scope = site.inner_path.rpartition("/")[0]
        paths = {name, name.removeprefix(f"{site.stack_path}/"), f"{scope}/{name}".lstrip("/")}
        formers |= dict.fromkeys(sorted(paths), keys)
    return formers


def _moved_blocks(movers: Mapping[str, Mover]) -> list[dict[str, str]]:
    """Terraform takes one block from each address and one to each. So several sources form a chain."""
    by_destination: dict[str, dict[str, None]] = {}
    for target in movers.values():
        for sources, destination in _moves(target, movers) if target.formers else ():
            by_destination.setdefault(destination, {}).update(dict.fromkeys(sources))
    blocks: dict[str, str] = {}
    for destination, all_sources in by_destination.items():
        blocks.update(pairwise([*(source for source in all_sources if source not in blocks), destination]))
    return [{"from": source, "to": destination} for source, destination in blocks.items()]


def _moves(target: Mover, movers: Mapping[str, Mover]) -> Iterator[tuple[list[str], str]]:
    for id, (kind, destination) in _resources(target).items():
        bundle = _bundle_of(target, id)
        if bundle is None:
            formers = [path for path in target.formers if path not in movers or id not in _resources(movers[path])]
            if kind == "helm_release":
                # It may have been a bare resource, which is given by its name in Terraform.
                bare = [path for path in formers if path not in movers and re.fullmatch(r"[A-Za-z_][-\w]*", path)]
                yield [f"{kind}.{name}" for name in bare], destination
        elif target.bundles[bundle].is_complete or not (formers := _renamed_from(target, movers)):
            yield from _object_moves(target, movers, bundle, id)
            continue
        yield [f"{kind}.{_name(path)}_{id}" for path in formers], destination


def _resources(owner: Mover) -> dict[str, tuple[str, str]]:
    """By id, the type and address of each resource, and of each that Terraform is told to let go of."""
    site = owner.site
    forgotten = {id: (kind, f"{kind}.{site.name_of(id)}") for id, kind in site.forgotten.items()}
    declared = {id: item for id, item in site.elements.items() if isinstance(item, TerraformResource)}
    return forgotten | {id: (item.terraform_resource_type, address(item)) for id, item in declared.items()}


def _bundle_of(owner: Mover, id: str) -> str | None:
    """The bundle for each of whose objects the resource has an instance, if any."""
    element: Element | None = owner.site.elements.get(id)
    bundle = id.partition("_")[0]
    is_per_object = isinstance(element, SmallResource) and element.arguments.for_each is not None
    return bundle if is_per_object and bundle in owner.bundles else None


def _renamed_from(target: Mover, movers: Mapping[str, Mover]) -> list[str]:
    """The former paths that have left the app, and left all that they had to this add-on."""
    claimed = {path for other in movers.values() if other is not target for path in other.formers}
    return [] if target.listed_keys else [path for path in target.formers if path not in {*movers, *claimed}]


def _object_moves(target: Mover, movers: Mapping[str, Mover], bundle: str, id: str) -> Iterator[tuple[list[str], str]]:
    kind, destination = _resources(target)[id]
    rest = id.removeprefix(f"{bundle}_")
    stage = rest.partition("_")[0]
    keys = [*target.bundles[bundle].known, *_listed_for(target, movers, bundle)]
    # A bundle that is moved whole leaves nothing behind.
    whole = [name for name, held in target.bundles.items() if name != bundle and not held.is_complete]
    renamed = _renamed_from(target, movers)
    # The add-on's own path is a former one if an add-on of another kind had it, or another of its bundles did.
    places = {
        path: [
            _address(movers, path, kind, f"{name}_{rest}")
            for name in _BUNDLES
            if name not in whole or path not in renamed
        ]
        for path in target.formers
    }
    for key in dict.fromkeys(keys):
        if stage not in STAGES or stage_of(key) == stage:
            index = string(identity_of(key) if rest == RECORDS else key).code
            formers = [path for path in places if not _may_keep(movers.get(path), key, target)]
            sources = [f"{place}[{index}]" for path in formers for place in places[path] if place != destination]
            yield sources, f"{destination}[{index}]"


def _listed_for(target: Mover, movers: Mapping[str, Mover], bundle: str) -> list[str]:
    """The listed keys that the bundle may hold. An old line may list an object that has moved on since."""
    own = set(map(identity_of, target.bundles[bundle].known))
    if target.bundles[bundle].is_complete:
        return [key for key in target.listed_keys if identity_of(key) in own]
    neighbours = [other for other in movers.values() if other.cluster is target.cluster]
    taken = {id for other in neighbours for id in other.identities if stage_of(id) not in SHAREABLE_STAGES}
    return [key for key in target.listed_keys if identity_of(key) not in (taken | target.identities) - own]


def _address(movers: Mapping[str, Mover], path: str, kind: str, id: str) -> str:
    """A resource that is still in the app may have a name of the user's choosing."""
    element = movers[path].site.elements.get(id) if path in movers else None
    return f"{kind}.{_name(path)}_{id}" if element is None else address(element)


def _may_keep(former: Mover | None, key: str, target: Mover) -> bool:
    """Terraform refuses to move what is still declared. A download may still hold a namespace or CRD that it shares."""
    if former is None or former is target:
        return False
    may_share = stage_of(key) in SHAREABLE_STAGES and key not in target.listed_keys
    has_download = not all(keys.is_complete for keys in former.bundles.values())
    return identity_of(key) in former.identities or (may_share and has_download)


def _name(path: str) -> str:
    return terraform_name(path.split("/"))
