"""Enters an add-on's objects in the cluster's ledger, whichever provider makes them."""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.elements import Element

from .._options.tokens import STRING_TOKEN
from .._terraform.expressions import EACH_VALUE, SELF, Expr, fn
from .._terraform.site import Dependencies
from .._terraform.templates import condition, template
from .addon_site import AddonSite
from .guards.ledger import IN_GIT, Holder
from .guards.moves import BundleKeys
from .guards.records import facts, field_manager, record
from .identity import identity_of, object_key
from .objects import Object


def hold_bundle(
    site: AddonSite, id: str, headers: Expr, keys: BundleKeys, *, tokens: Sequence[str], after: Dependencies
) -> Expr:
    """For objects that can move one by one. It gives their facts."""
    if site.enabled:
        site.mover.bundles[id] = keys
    records = record(
        site, id, headers, after=after, only_if=[_moves_with_its_record(site)] if site.mover.formers else []
    )
    _enter(site, records, headers, keys, tokens)
    return site.local(f"{id}_facts", facts(site, headers, records))


def hold_resources(site: AddonSite, id: str, objects: Sequence[Object], *, in_git: bool = False) -> Element:
    """For objects that have a resource each, and move together. It reads only their names, and gives their records."""
    for item in objects:
        site.claim(identity_of(object_key(item)))
    # Their names may be unknown at plan time, which a key may not.
    keys = [STRING_TOKEN.sub("*", identity_of(object_key(item))) for item in objects]
    headers = site.local(
        f"{id}_headers", {template(key): {"key": template(key), "namespace": template("")} for key in keys}
    )
    records = record(site, id, headers, after=(), only_if=())
    _enter(site, records, headers, BundleKeys(keys, is_complete=True), (), IN_GIT if in_git else "")
    return records


def _enter(
    site: AddonSite, records: Element, headers: Expr, keys: BundleKeys, tokens: Sequence[str], suffix: str = ""
) -> None:
    site.helpers.add(records.node.id)
    if site.enabled:
        known, declares_move = [identity_of(key) for key in keys.known], bool(site.mover.formers)
        holder = Holder(site.inner_path + suffix, records, headers, known, tokens, keys.is_complete, declares_move)
        site.guards.ledger.holders.append(holder)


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
