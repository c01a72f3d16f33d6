"""The guards that all add-ons of one cluster share."""

from collections.abc import Sequence
from functools import cached_property
from weakref import WeakKeyDictionary

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import LateBlocks
from kube_addons_providers.framework import Construct, TerraformProvider
from kube_addons_providers.values import Value

from ..._cluster.connection import Connection
from ..._terraform.expressions import SELF, Expr, For, fn, literal, unmarked, variable
from ..._terraform.memory import NOW, is_new, remembered
from ..._terraform.resolving import may_wait
from ..._terraform.site import Site, address_of, reference
from ..._terraform.templates import condition
from ..._terraform.versions import require
from .ledger import Ledger
from .marks import Marks

_ADDRESS_SETTINGS = ("host", "config_path", "config_context")

_by_provider: WeakKeyDictionary[TerraformProvider, "ClusterGuards"] = WeakKeyDictionary()


def guards_of(cluster: Connection) -> "ClusterGuards":
    provider = cluster.provider("kubectl")
    if provider not in _by_provider:
        _by_provider[provider] = ClusterGuards(cluster, provider.alias or "default")
    return _by_provider[provider]


class ClusterGuards:
    """They are named after the kubectl provider, without which Terraform refuses to delete any of its objects.

    So no rename can drop the guards and the objects in one plan.
    """

    def __init__(self, cluster: Connection, alias: str) -> None:
        site = self._site = Site(Construct(cluster.site.stack, f"kube-addons-{alias}"))
        LateBlocks(site.construct, "finish", self._finish)
        require(site.stack)
        self._cluster = cluster
        self._connection_locals: list[str] = []
        address = self._empty_once_known("address_is_known", cluster.open_settings(*_ADDRESS_SETTINGS))
        self._address = site.declare("address", remembered(NOW, until_changed=[address]))
        # A rehearsal has the sandbox in place of what these locals read.
        self._address.note = {"connection": self._connection_locals}
        self.gate = site.declare("gate", self._stays_reachable(cluster.site.path), depends_on=[self._address])
        """Whatever changes the cluster comes after this."""
        self.ledger = Ledger(site, after=[self._address])
        self.marks = Marks(site, cluster.site.path)
        self.shared = site.local("shared", [])
        """The identities that more than one add-on declares."""

    def _finish(self) -> dict[str, object]:
        """Runs at synth, when every add-on is known, and ahead of the blocks that it fills in."""
        self.ledger.write()
        self.marks.write()
        # A name that waits for one add-on would close a cycle, if that add-on waited for the names of all.
        holders = self.ledger.holders
        waiting = [holder for holder in holders if any(may_wait(self._site.stack, text) for text in holder.tokens)]
        self.gate.ordered_after = [self._address] if waiting else [self._address, self.ledger.check]
        identities = [holder.known if holder in waiting else fn.keys(holder.headers) for holder in holders]
        id, same_id = variable("id"), variable("all")
        groups = For(id, in_=fn.flatten(identities)).to_groups(id, id)
        self._site.local("shared", For(id, same_id, in_=groups, where=fn.length(same_id).above(1)).to_list(id))
        return {}

    def _stays_reachable(self, path: str) -> TerraformData:
        """With no address the providers would look for the objects on localhost, and fail with no word of why."""
        is_reachable = condition(
            is_new(SELF.attr("input")) | ~is_new(reference(self._address).attr("input")),
            f"The address of {path} is not known until this plan is applied, so its objects cannot be read. ",
            "Apply the cluster's own change first, with -target=",
            address_of(self._address),
            ", and then deploy again.",
        )
        return remembered(NOW, only_if=[is_reachable])

    @cached_property
    def empty_once_connected(self) -> Expr:
        """An empty string, which is unknown for as long as any setting of the connection is."""
        return self._empty_once_known("connection_is_known", self._cluster.open_settings())

    def _empty_once_known(self, id: str, settings: Sequence[Value]) -> Expr:
        if not settings:
            return literal("")
        self._connection_locals += [self._site.name_of(f"{id}_from")]
        digest = fn.sha256(fn.jsonencode(self._site.local(f"{id}_from", settings)))
        return self._site.local(id, unmarked(fn.substr(digest, 0, 0)))
