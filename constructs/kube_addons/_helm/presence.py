"""Tells whether a release exists, and whether this state has installed it, from a few of its objects.

Only Helm's record could say so for sure. No plan reads that, since it holds every value of the release. A release that
these objects do not show is safe all the same, because Helm refuses to install over it.
"""

from kube_addons_providers.kubernetes_lookups import DataResources

from .._apply.lookups import listing
from .._apply.owner import Owner
from .._terraform.expressions import EACH_KEY, Expr, For, choose, fn, string, variable
from .._terraform.templates import template
from .inventory import MADE_AT, Written
from .keys import first_version_in, lookup_by_key, name_in
from .live import release_of

_ID, _ITEM = variable("id"), variable("item")


class Presence:
    """``cluster.py`` explains the arguments. A release that this state has had running is not looked for."""

    def __init__(self, owner: Owner, declared: Expr, written: Expr) -> None:
        blocks, connection = owner.inventory.blocks, owner.inventory.connection
        is_open = choose(connection.was_reached, ~Written(fn.try_(written.at(_ID), {})).has_run, True)
        of_declared = For(_ID, _ITEM, in_=declared, where=is_open).to_list(_ITEM.attr("samples"))
        left = For(_ID, _ITEM, in_=written, where=~fn.can(declared.at(_ID)) & ~Written(_ITEM).has_run)
        of_left = connection.if_reached(fn.flatten(left.to_list(Written(_ITEM).keys("samples"))))
        lookup = lookup_by_key(fn.toset(fn.flatten([of_declared, of_left])), first_version_in(EACH_KEY))
        # Other values may give every object another name. Most charts label their ServiceAccount with the release's.
        accounts = DataResources(
            for_each=fn.toset(
                For(_ID, _ITEM, in_=declared, where=is_open & _ITEM.attr("has_readable_account")).to_list(_ID)
            ),
            api_version=template("v1"),
            kind=template("ServiceAccount"),
            namespace=fn.split("/", EACH_KEY).at(0),
            label_selector=string("app.kubernetes.io/instance=", name_in(EACH_KEY)),
        )
        listings = (listing(blocks, owner, id, each) for id, each in {"samples": lookup, "accounts": accounts}.items())
        found = For(_ITEM, in_=fn.flatten(list(map(fn.values, listings))))
        made_at = found.to_groups(fn.try_(release_of(_ITEM), ""), _ITEM.attr("metadata.creationTimestamp"))
        first_made = fn.sort(_ITEM).at(0)
        is_newer = fn.try_(fn.timecmp(first_made, written.at(_ID).at(MADE_AT)).above(-1), False)
        # A lookup for one release may find an object of another.
        self._is_own = blocks.local("present", For(_ID, _ITEM, in_=made_at, where=is_open).to_map(_ID, is_newer))

    def exists(self, release: str | Expr) -> Expr:
        return fn.contains(fn.keys(self._is_own), release)

    def is_own_install(self, release: str | Expr) -> Expr:
        """Whether the objects are newer than this state's inventory, so that its unfinished install has made them."""
        return fn.lookup(self._is_own, release, False)
