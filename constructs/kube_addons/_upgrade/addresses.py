"""Lists the addresses at which an earlier release had an add-on's resources and their helpers.

An add-on had up to five sets of objects, and one resource for each stage of a set, with an instance for each object:

    kubectl_manifest.flux_install_workloads["apps/Deployment/flux-system/helm-controller"]
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._apply.owner import Owner
from .._apply.resource import ObjectResource
from .._objects.identity import STAGES, written_key
from .._objects.removal import RemovalPolicy
from .._terraform.expressions import string
from .._terraform.naming import terraform_name

_SETS = ("apply", "extra", "install", "secret", "sync")
_HELPERS = {
    "namespaces": ("owner",),
    "crds": ("established", "owner"),
    "config": ("accounts", "deletion", "owner"),
    "workloads": ("deletion", "need_the_right_to_watch", "owner", "rollout", "within_progress_deadline"),
    "custom": ("deletion", "owner", "unused"),
}
_RECORDS = ("ready", "key_generations", "key_since", "root_name", "committed_records", "objects_records")
_RELEASE_RECORDS = ("release_records", "release_policy", "release_check", "release_late_check", "release_objects")
# This maps a resource's id to its earlier one. A chart's CRDs have other keys now, so they are applied again.
_FORMER_IDS = {"repair": "release_repair"}
_NEW_IDS = (
    "crds",
    "crds_check",
    "crds_watch",
    "check",
    "late_check",
    "inventory",
    "deployed",
    "has_inventory",
    "history_check",
    "cluster_check",
    "marks",
    "watch",
    "namespaces",
    "key_births",
    "first_key",
    "source",
    "crds_folder",
)
# The Helm Operator's objects were resources of the kubernetes provider.
_TYPED = {
    "account": "service_account",
    "role": "cluster_role",
    "binding": "cluster_role_binding",
    "secret": "secret",
    "config": "config_map",
    "service": "service",
    "deployment": "deployment",
}


@dataclass(frozen=True)
class Earlier:
    """Describes where an earlier release kept an add-on's resources, under its present path or a former one."""

    owner: Owner
    former_paths: Sequence[str]

    @property
    def movable_objects(self) -> list[ObjectResource]:
        own = (item for item in self.owner.objects.values() if item.path == self.owner.path)
        return [item for item in own if item.settings.set_name in _SETS]

    @property
    def had_typed_resources(self) -> bool:
        return any(item.settings.set_name == "operator" for item in self.owner.objects.values())

    def moves(self, others: Sequence["Earlier"]) -> Iterator[tuple[list[str], str]]:
        """Yields the addresses that each resource may have had, and the one that it has now."""
        owner, formers = self.owner, [terraform_name(path.split("/")) for path in self.former_paths]
        for item in self.movable_objects:
            sets = [f"{owner.name}_{item.settings.set_name}", *(f"{name}_{id}" for name in formers for id in _SETS)]
            index = f"[{string(written_key(item.written)).code}]"
            yield [f"kubectl_manifest.{name}_{item.stage}{index}" for name in sets], item.applier.address
            for role in sorted(item.helpers.keys() & {"written", "writer"}):
                kind = item.helpers[role].type
                yield [f"{kind}.{name}_config_{role}{index}" for name in sets], item.helpers[role].address
        for id, (kind, destination) in self.other_resources.items():
            # If another add-on now has the former name and such a resource, that resource stays with it.
            keepers = {other.owner.name for other in others if id in other.other_resources and not other.former_paths}
            names = [name for name in formers if name not in keepers] or [owner.name]
            if kind == "helm_release":
                # The release may have been a plain helm_release, which moved_from names as Terraform does.
                yield (
                    [f"{kind}.{path}" for path in self.former_paths if re.fullmatch(r"[A-Za-z_][-\w]*", path)],
                    destination,
                )
            is_taken = any(owner.inner_path in other.former_paths for other in others)
            names += [] if is_taken else [owner.name]
            yield [f"{kind}.{name}_{_FORMER_IDS.get(id, id)}" for name in names], destination

    def second_copies(self) -> Iterator[str]:
        """Yields the earlier addresses of the add-on's kept namespaces and CRDs that another add-on declares first."""
        owner = self.owner
        for key, item in owner.objects.items():
            if item.path != owner.path and owner.removal is RemovalPolicy.RETAIN:
                yield from (
                    f"kubectl_manifest.{owner.name}_{id}_{item.stage}[{string(key).code}]"
                    for id in ("apply", "install")
                )

    @cached_property
    def other_resources(self) -> dict[str, tuple[str, str]]:
        """Maps ids to types and addresses, for the resources that belong to no object and those that are forgotten."""
        owner = self.owner
        of_objects = {id(element) for item in owner.objects.values() for element in item.elements}
        found = {name: (kind, f"{kind}.{owner.resource_name(name)}") for name, kind in owner.forgotten.items()}
        for name, element in owner.elements.items():
            if not element.is_data and id(element) not in of_objects:
                found[name] = element.type, element.address
        return {name: place for name, place in found.items() if name not in _NEW_IDS}

    def leftovers(self) -> Iterator[str]:
        """Yields the addresses that Terraform forgets without deleting: old helpers, and objects that no move took."""
        owner = self.owner
        own_sets = {item.settings.set_name for item in owner.objects.values()}.intersection(_SETS)
        places = {owner.name: sorted({*own_sets, "install", "secret"})}
        places |= {terraform_name(path.split("/")): list(_SETS) for path in self.former_paths}
        for name, sets in places.items():
            for id in (f"{name}_{id}" for id in sets):
                yield from (f"kubectl_manifest.{id}_{stage}" for stage in STAGES)
                yield from (f"kubectl_manifest.{id}_{stage}_{role}" for stage in STAGES for role in _HELPERS[stage])
                yield from (f"terraform_data.{id}_{role}" for role in ("check", "records", "workloads_runs"))
            yield f"kubectl_manifest.{name}_early_namespaces"
            yield from (f"terraform_data.{name}_{id}" for id in (*_RECORDS, *_RELEASE_RECORDS))
            if self.had_typed_resources:
                yield from (f"kubernetes_{kind}_v1.{name}_{id}" for id, kind in _TYPED.items())
                yield from (f"kubectl_manifest.{name}_deployment_{role}" for role in _HELPERS["workloads"])
