"""Sums up a release of the app for the guards of its cluster, and refuses one that clashes with another add-on."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._apply.deletion import ONE_VERSION
from .._apply.owner import Owner
from .._apply.resource import ObjectResource
from .._charts.release import Release
from .._objects.charts.contents import Contents
from .._objects.charts.objects import KEEP, KEEP_ANNOTATION
from .._objects.charts.ports import holders_of_ports, lines_of_ports, ports_of
from .._objects.identity import SHAREABLE_STAGES, is_cluster_wide, namespace_in, stage_of
from .._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from .._options.errors import ConfigError
from .inventory import apis_of
from .marks import is_aggregated
from .unread import samples_of, unread_in

# A lookup fails on a kind that the cluster lacks, so the guards ask only for these.
_CAN_BE_READ = re.compile(f"{ONE_VERSION}|autoscaling/")


@dataclass(frozen=True, eq=False)
class Declared:
    owner: Owner
    release: Release
    contents: Contents
    crds: Sequence[str]
    """The keys of the CRDs that the add-on takes out of the chart."""
    needs: Sequence[str]
    """The keys of the objects that the add-on applies ahead of the release."""
    is_handed_over: bool

    @property
    def id(self) -> str:
        return self.release.id

    @cached_property
    def movable(self) -> dict[str, str]:
        """This maps each object's key to its apiVersion. It leaves out namespaces and CRDs, which add-ons share."""
        held = self.contents.held.items()
        return {key: item.written["apiVersion"] for key, item in held if stage_of(key) not in SHAREABLE_STAGES}

    @cached_property
    def unread(self) -> list[str]:
        return unread_in(self.release, self.contents)

    def facts(self, of_all_owners: Mapping[str, str]) -> dict[str, object]:
        """Returns what the guards read of the release. ``of_all_owners`` is like ``movable``, for the whole cluster."""
        steady, held = self.contents.steady, self.contents.held
        deletable = [item for item in steady if not item.is_kept]
        namespaces = {self.release.namespace, *(namespace_in(item.key) or "default" for item in deletable)}
        accounts = [item for item in held.values() if item.kind == "core/ServiceAccount"]
        written = {} if self.is_handed_over else self.contents.with_steady_ports()
        return {
            "removal": self.owner.removal.value,
            "takes_over": self.release.take_over,
            "namespaces": sorted(namespaces),
            "seen": sorted({*(item.key for item in steady), *self.crds, *self.needs}),
            "samples": samples_of(self.release, self.contents),
            "has_readable_account": bool(accounts)
            and not any(item.is_kept or item.key in self.unread for item in accounts),
            "held": sorted(held),
            "crds": self.crds,
            "readable": {key: version for key, version in self.movable.items() if _CAN_BE_READ.match(key)},
            "aggregated": [key for key, item in held.items() if is_aggregated(item)],
            "may_hold": self._may_hold(of_all_owners) if self.release.take_over else {},
            "is_handed_over": self.is_handed_over,
            "apis": apis_of(self.contents),
            "ports": lines_of_ports(written),
            "port_flags": {
                key: shlex.join(["--ports", key, json.dumps(ports_of(item), separators=(",", ":"))])
                for key, item in written.items()
                if holders_of_ports(item)
            },
        }

    def _may_hold(self, of_all_owners: Mapping[str, str]) -> dict[str, str]:
        """A release that is taken over has no inventory yet. It may hold any object nearby that others are to get."""
        return {
            key: version
            for key, version in of_all_owners.items()
            if _CAN_BE_READ.match(key) and key not in self.movable
            if is_cluster_wide(key) or (namespace_in(key) or "default") == self.release.namespace
        }


def refuse_clashes(releases: Sequence[Declared], applied: Mapping[str, ObjectResource]) -> None:
    holders: dict[str, str] = {}
    for release in releases:
        path = release.owner.path
        for key in release.movable:
            other = applied[key].path if key in applied and not applied[key].is_retained else holders.get(key)
            holders[key] = path
            if other is not None:
                raise ConfigError(
                    f"{key} is in the chart of {path}, and {other} declares it too. Either would delete it when it let "
                    f"go, so leave it to one. A manifest that only adds to it needs {REMOVAL_ANNOTATION}: retain."
                )
        for item in release.contents.steady if release.owner.removal is RemovalPolicy.DESTROY else ():
            kept = applied.get(item.key)
            if kept and kept.stage in SHAREABLE_STAGES and kept.is_retained and not item.is_kept:
                raise ConfigError(
                    f"{item.key} would go with the release of {path}, and {kept.path} keeps it. Have the chart's "
                    f"values leave it out, or annotate it with {KEEP_ANNOTATION}: {KEEP}."
                )
