"""Lists the addresses at which an earlier release had an add-on's resources and their helpers.

An add-on had up to five sets of objects, and one resource for each stage of a set, with an instance for each object:

    kubectl_manifest.flux_install_workloads["apps/Deployment/flux-system/helm-controller"]
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from .._apply.owner import Owner
from .._apply.resource import ObjectResource
from .._objects.identity import SHAREABLE_STAGES, STAGES, written_key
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
_OF_A_RELEASE = ("release_records", "release_policy", "release_check", "release_late_check", "release_objects")
_OF_AN_ENGINE = ("key_generations", "key_since", "root_name", "committed_records", "objects_records")


@dataclass(frozen=True)
class _Had:
    """What an add-on may have had, besides the sets that it has objects in today."""

    stages: Mapping[str, Sequence[str]]
    """The stages of each set."""
    records: Sequence[str] = ()


_ANYTHING = _Had(dict.fromkeys(_SETS, STAGES), (*_OF_A_RELEASE, *_OF_AN_ENGINE))
_CHART = _Had({"install": SHAREABLE_STAGES}, _OF_A_RELEASE)
_ENGINE = _Had({"install": STAGES, "secret": ["config"]}, _OF_AN_ENGINE)
# These are all the add-ons that the two releases had. The two bases stand for the user's own.
_BY_CLASS = {
    **dict.fromkeys(("Manifests", "GatewayApi"), _Had({})),
    **dict.fromkeys(("Addon", "ChartAddon", "HelmRelease", "CertManager", "Cilium", "ExternalDns"), _CHART),
    **dict.fromkeys(("ExternalSecrets", "KubePrometheusStack", "MetricsServer", "Traefik"), _CHART),
    "Calico": _Had({"install": (*SHAREABLE_STAGES, "config")}, _OF_A_RELEASE),
    **dict.fromkeys(("Flux", "SourceController", "ConfigManagement", "ConfigSync", "HelmOperator"), _ENGINE),
}
# This maps a resource's id to its earlier one. A chart's CRDs have other keys now, so they are applied again.
_FORMER_IDS = {"repair": "release_repair"}
_NEW_IDS = (
    "settings_check",
    "inventory",
    "deployed",
    "has_inventory",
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

    @cached_property
    def _had(self) -> _Had | None:
        """It is None if the add-on is newer than those releases."""
        ours = (kind for kind in type(self.owner.construct).__mro__ if kind.__module__.startswith("kube_addons."))
        return _BY_CLASS.get(next(ours).__name__)

    @property
    def may_be_in_state(self) -> bool:
        return self._had is not None or bool(self.former_paths)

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
            if item.path != owner.path and not item.is_of_a_chart and owner.removal is RemovalPolicy.RETAIN:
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
        places = dict.fromkeys((terraform_name(path.split("/")) for path in self.former_paths), _ANYTHING)
        if self._had is not None:
            stages = {name: set(listed) for name, listed in self._had.stages.items()}
            for item in (item for item in owner.objects.values() if item.settings.set_name in _SETS):
                # The library's own objects have not changed their stages, and the user's may be in any.
                name = item.settings.set_name
                stages.setdefault(name, set()).update(STAGES if name in ("apply", "extra") else [item.stage])
            places.setdefault(
                owner.name, _Had({name: sorted(stages[name]) for name in sorted(stages)}, self._had.records)
            )
        for name, had in places.items():
            for id, stage in ((f"{name}_{id}", stage) for id, listed in had.stages.items() for stage in listed):
                yield f"kubectl_manifest.{id}_{stage}"
                yield from (f"kubectl_manifest.{id}_{stage}_{role}" for role in _HELPERS[stage])
                yield from [f"terraform_data.{id}_workloads_runs"] * (stage == "workloads")
            yield from (f"terraform_data.{name}_{id}_{role}" for id in had.stages for role in ("check", "records"))
            yield from [f"kubectl_manifest.{name}_early_namespaces"] * ("root_name" in had.records)
            yield from (f"terraform_data.{name}_{id}" for id in ("ready", *had.records))
            if self.had_typed_resources:
                yield from (f"kubernetes_{kind}_v1.{name}_{id}" for id, kind in _TYPED.items())
                yield from (f"kubectl_manifest.{name}_deployment_{role}" for role in _HELPERS["workloads"])
