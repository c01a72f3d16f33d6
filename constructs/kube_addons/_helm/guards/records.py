"""Stops a plan that Helm would fail at, or get wrong, because of what its record of the last revision holds.

Terraform cannot change that record. So each message gives the `kube-addons repair` command that does.
"""

from collections.abc import Iterable

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubernetes_lookups import DataResources

from ..._apply.commands import repair
from ..._apply.lookups import listing
from ..._apply.owner import Owner
from ..._apply.resource import ObjectResource
from ..._objects.identity import CRD_KEY
from ..._objects.inventory import APIS, PORTS
from ..._objects.objects import field_at
from ..._terraform.expressions import EACH_KEY, Expr, For, fn, string, variable
from ..._terraform.templates import template
from ..inventory import Written
from .findings import none_found

_ID, _DATA, _API, _OLD, _KEY = map(variable, ("id", "data", "api", "old", "key"))


def served_versions(objects: Iterable[ObjectResource]) -> dict[str, str]:
    """Maps the ``group/Kind`` of each CRD among the objects to its served versions, with the stored one first."""
    served = {}
    for spec in (item.object.get("spec") for item in objects if item.key.startswith(CRD_KEY)):
        versions = sorted(field_at(spec, "versions") or (), key=lambda version: not field_at(version, "storage"))
        names = [version["name"] for version in versions if field_at(version, "served")]
        served[f"{field_at(spec, 'group')}/{field_at(spec, 'names', 'kind')}"] = " ".join(names)
    return served


class RecordGuard:
    def __init__(self, owner: Owner, declared: Expr, written: Expr) -> None:
        self._owner, self._declared, blocks = owner, declared, owner.inventory.blocks
        self._records = For(_ID, _DATA, in_=written, where=~fn.try_(declared.at(_ID).attr("is_handed_over"), False))
        # A rendering may have an API that the release lacks. So only those count that the chart no longer renders.
        apis = fn.setsubtract(Written(_DATA).keys(APIS, f"deployed_{APIS}"), fn.try_(declared.at(_ID).attr("apis"), []))
        parts = fn.split("/", _API)
        served = fn.lookup(blocks.planned("served"), string(parts.at(0), "/", parts.at(2)), "")
        old = {
            "release": _ID,
            "api": _API,
            "version": parts.at(1),
            "service": string(parts.at(1), ".", parts.at(0)),
            "served": served,
        }
        every = fn.flatten(self._records.to_list(For(_API, in_=apis).to_list(old)))
        self._old_apis = blocks.local("old_apis", owner.inventory.connection.if_reached(every))

    def can_be_read(self) -> Condition:
        """Helm can neither upgrade nor uninstall a release that holds an API which the cluster no longer serves."""
        owner, is_unknown = self._owner, _OLD.attr("served").equals("")
        lookup = DataResources(
            for_each=fn.toset(For(_OLD, in_=self._old_apis, where=is_unknown).to_list(_OLD.attr("service"))),
            api_version=template("apiregistration.k8s.io/v1"),
            kind=template("APIService"),
            field_selector=string("metadata.name=", EACH_KEY),
        )
        live = listing(owner.inventory.blocks, owner, "api_services", lookup)
        gone = For(
            _OLD,
            in_=self._old_apis,
            where=is_unknown & fn.try_(fn.length(live.at(_OLD.attr("service"))).equals(0), False),
        )
        finding = string(_OLD.attr("api"), " is no longer served. Run:\n  ", repair(owner, _OLD.attr("release")))
        return none_found(
            owner, "unserved", gone.to_list(finding), "Helm cannot read its record of the release until then."
        )

    def can_be_upgraded(self) -> Condition:
        owner, served = self._owner, fn.split(" ", _OLD.attr("served"))
        dropped = For(
            _OLD,
            in_=self._old_apis,
            where=_OLD.attr("served").differs_from("") & ~fn.contains(served, _OLD.attr("version")),
        )
        command = repair(owner, _OLD.attr("release"), " --api ", _OLD.attr("api"), "=", served.at(0))
        of_apis = dropped.to_list(string("The app's CRD no longer serves ", _OLD.attr("api"), ". Run:\n  ", command))

        now, before, line = self._declared.at(_ID), Written(_DATA), variable("line")
        old, new = before.keys(f"deployed_{PORTS}"), fn.try_(now.attr("ports"), [])
        lines = fn.setunion(fn.setsubtract(old, new), fn.setsubtract(new, old))
        keys = fn.distinct(For(line, in_=lines).to_list(fn.split(" ", line).at(0)))
        is_patched = fn.can(now.attr("port_flags").at(_KEY)) & fn.contains(
            before.keys("deployed_objects", "deployed_kept"), _KEY
        )
        changed = For(_KEY, in_=keys, where=is_patched & fn.can(_DATA.at(f"deployed_{PORTS}")))
        command = repair(owner, _ID, " ", now.attr("port_flags").at(_KEY))
        finding = string("The ports of ", _KEY, " change, and TCP and UDP share a number there. Run:\n  ", command)
        findings = fn.flatten([of_apis, self._records.to_list(changed.to_list(finding))])
        return none_found(owner, "to_repair", findings, "Helm cannot make that change by itself. Then deploy again.")
