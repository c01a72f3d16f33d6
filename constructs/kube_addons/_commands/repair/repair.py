"""Changes the objects in Helm's record of a release, and has the release's inventory say so."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy

from ..._objects.charts.ports import Ports, doubled_in, holders_of_ports, line_of, ports_of
from ..._objects.identity import api_of, object_key
from ..._objects.inventory import APIS, LABEL, PORTS, inventory_name
from ..._objects.objects import Object
from ..._stacks.errors import StackError, WrongCall
from ..live.kubectl import Kubectl, ReadError, kubectl_for
from ..live.releases import LiveRelease, read_release, rewrite_revision
from ..live.repairs import is_served

# `diff` and `status` count a field as edited by hand unless one of Helm's names manages it.
_AS_HELM = "--field-manager=helm"


def repair(arguments: argparse.Namespace) -> list[str]:
    """Returns a sentence for each change. The inventory comes last, so a plan asks again after half a repair."""
    with kubectl_for(arguments.kubeconfig, arguments.context) as kubectl:
        try:
            kubectl.check_reachable()
            if (release := read_release(kubectl, *arguments.release.split("/"))) is None:
                raise StackError(f"The cluster has no release {arguments.release}. Check the name and the context.")
            if release.latest.status.startswith("pending-"):
                raise StackError(f"Helm has the release as {release.latest.status}, so an operation may be running.")
            if arguments.ports:
                return _repair_ports(kubectl, release, *arguments.ports)
            return _repair_apis(kubectl, release, dict(arguments.api))
        except ReadError as error:
            raise StackError(f"The release is not repaired. {error}") from None


def _repair_apis(kubectl: Kubectl, release: LiveRelease, new_versions: Mapping[str, str]) -> list[str]:
    done: dict[str, None] = {}

    def is_current(api: str) -> bool:
        return api not in new_versions and is_served(api, kubectl)

    def change(item: Object) -> Object | None:
        if is_current(api := api_of(item)):
            return item
        group, key = item["apiVersion"].rpartition("/")[0], object_key(item)
        others = [f"{group}/{new_versions[api]}"] if api in new_versions else kubectl.versions_of(group, item["kind"])
        done[
            f"The record has {key} as {others[0]}." if others else f"The record is rid of {key}, whose kind is gone."
        ] = None
        return {**item, "apiVersion": others[0]} if others else None

    _rewrite(kubectl, release, change)
    _update_inventory(kubectl, release, (APIS, f"deployed_{APIS}"), lambda lines: list(filter(is_current, lines)))
    return list(done)


def _repair_ports(kubectl: Kubectl, release: LiveRelease, key: str, ports: Ports) -> list[str]:
    if (recorded := release.base.objects.get(key)) is None:
        raise WrongCall(f"The release has no object {key}.")
    names = doubled_in(ports_of(recorded)).keys() | doubled_in(ports).keys()

    def change(item: Object) -> Object:
        if object_key(item) != key:
            return item
        for name, holder in holders_of_ports(item := deepcopy(item)).items():
            holder.update({"ports": ports.get(name, [])} if name in names else {})
        return item

    for live in kubectl.existing({key: recorded}).values():
        # The API server keeps the node port of each name, and refuses the write if the object has changed meanwhile.
        kubectl.replace(change(live), _AS_HELM)
    _rewrite(kubectl, release, change)
    _update_inventory(
        kubectl,
        release,
        [f"deployed_{PORTS}"],
        lambda lines: [line for line in lines if not line.startswith(f"{key} ")] + [line_of(key, ports)],
    )
    return [f"{key} has its new ports."]


def _rewrite(kubectl: Kubectl, release: LiveRelease, change: Callable[[Object], Object | None]) -> None:
    """An upgrade starts from the last good revision, and an uninstall from the latest."""
    for revision in {item.number: item for item in (release.base, release.latest)}.values():
        rewrite_revision(kubectl, revision, change)


def _update_inventory(
    kubectl: Kubectl, release: LiveRelease, keys: Sequence[str], change: Callable[[list[str]], list[str]]
) -> None:
    name = f"--field-selector=metadata.name={inventory_name(release.namespace, release.name)}"
    for item in kubectl.items("configmaps", "--all-namespaces", f"--selector={LABEL}", name):
        data = item["data"]
        lines = {key: "\n".join(sorted(filter(None, change(data[key].splitlines())))) for key in keys if key in data}
        kubectl.replace({**item, "data": data | lines})
