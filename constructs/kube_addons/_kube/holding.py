"""Enters an add-on's objects in the cluster's ledger, whichever provider makes them."""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition

from .._options.tokens import is_token
from .._terraform.expressions import EACH_VALUE, SELF, Expr, fn
from .._terraform.site import Dependencies
from .._terraform.templates import condition, template
from .addon import AddonSite
from .guards.ledger import Holder
from .guards.moves import BundleKeys
from .guards.records import facts, field_manager, record
from .headers import header
from .identity import identity_of, object_key
from .objects import Object


def hold_bundle(
    site: AddonSite, id: str, headers: Expr, keys: BundleKeys, *, has_tokens: bool, after: Dependencies
) -> Expr:
    """For objects that can move one by one. It gives their facts."""
    if site.enabled:
        site.mover.bundles[id] = keys
    only_if = [_moves_with_its_record(site)] if site.mover.formers else []
    return _hold(site, id, headers, knows_keys=keys.is_complete, has_tokens=has_tokens, after=after, only_if=only_if)


def hold_resources(site: AddonSite, id: str, objects: Sequence[Object]) -> Expr:
    """For objects that have a resource each, and move together. Only their names are read."""
    keys = [object_key(item) for item in objects]
    for key in keys:
        site.claim(identity_of(key))
    by_identity = {template(identity_of(key)): header(item) for key, item in zip(keys, objects, strict=True)}
    return _hold(
        site, id, site.local(f"{id}_headers", by_identity), knows_keys=True, has_tokens=any(map(is_token, keys))
    )


def _hold(
    site: AddonSite,
    id: str,
    headers: Expr,
    *,
    knows_keys: bool,
    has_tokens: bool,
    after: Dependencies = (),
    only_if: Sequence[Condition] = (),
) -> Expr:
    records = record(site, id, headers, after=after, only_if=only_if)
    site.helpers.add(records.node.id)
    if site.enabled:
        holder = Holder(site.inner_path, records, knows_keys, declares_move=bool(site.mover.formers))
        site.guards.hold(holder, headers, has_tokens=has_tokens)
    return site.local(f"{id}_facts", facts(headers, records))


def _moves_with_its_record(site: AddonSite) -> Condition:
    """A record moves by the object's identity, and the object by its key. A stray namespace sets the two apart."""
    first_key = SELF.attr("input.key")
    return condition(
        first_key.equals(EACH_VALUE.attr("key"))
        | SELF.attr("input.manager").equals(field_manager(site))
        | fn.contains(site.mover.listed_keys, first_key),
        "This object was first deployed as ",
        first_key,
        f'. List that in {site.inner_path}:\n  moved_from={{"{next(iter(site.mover.formers))}": ["',
        first_key,
        '"]}',
    )
