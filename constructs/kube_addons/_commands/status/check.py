"""Looks at each add-on of one cluster."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..._objects.identity import is_cluster_wide, object_key
from ..._objects.objects import Object, make
from .deployed import Deployed, DeployedCluster
from .judge import judge_all, subject_of
from .kubectl import Kubectl, ReadError
from .model import AddonStatus, Finding
from .releases import read_release

_FLUX_KINDS = r"(?:(?:git|oci|helm)repositories|buckets)\.source\.|kustomizations\.kustomize\.|helmreleases\.helm\."
_WORKLOADS = ("Deployment ", "StatefulSet ", "DaemonSet ")


def check_cluster(stack: str, cluster: DeployedCluster, kubectl: Kubectl | None) -> list[AddonStatus]:
    statuses = [AddonStatus(stack, cluster.name, addon.listed.path, addon.listed.type) for addon in cluster.addons]
    unreachable = _why_unreachable(kubectl)
    for addon, status in zip(cluster.addons, statuses, strict=True):
        if not addon.is_complete:
            status.findings.append(Finding("The add-on", False, "No deploy of it has finished, as the app has it now."))
        if unreachable or kubectl is None:
            status.findings.append(Finding(f"The cluster {cluster.name}", False, unreachable))
            continue
        try:
            _check_addon(addon, kubectl, status)
        except ReadError as error:
            status.findings.append(Finding(f"The cluster {cluster.name}", False, str(error)))
    return statuses


def _why_unreachable(kubectl: Kubectl | None) -> str:
    if kubectl is None:
        return "Its address or credentials come from something that is not deployed."
    try:
        kubectl.check_reachable()
    except ReadError as error:
        return f"It cannot be read. {error}"
    return ""


def _check_addon(addon: Deployed, kubectl: Kubectl, status: AddonStatus) -> None:
    expected = list(_applied_objects(addon))
    for item in addon.resources:
        if item["type"] == "helm_release" and _id_of(addon, item) == "release":
            finding, objects = read_release(kubectl, item["values"])
            status.findings.append(finding)
            expected += [_name_of(kube_object, item["values"]["namespace"]) for kube_object in objects]
    wanted = {_key(item): item for item in expected}
    live = {_key(item): item for item in kubectl.existing(list(wanted.values()))}
    # The API server drops the namespace of a kind that has none.
    missing = [item for key, item in wanted.items() if key not in live and (*key[:2], "") not in live]
    status.findings += [Finding(subject_of(item), False, "It is missing.") for item in missing if item["kind"] != "Job"]
    reporters = {_key(item): item for item in _reporters(addon, list(live.values()), kubectl, status)}
    status.findings += judge_all(list((live | reporters).values()))
    rollouts = [finding.ready for finding in status.findings if finding.subject.startswith(_WORKLOADS)]
    counts = [
        f"{len(wanted) - len(missing)}/{len(wanted)} objects",
        *[f"{sum(rollouts)}/{len(rollouts)} rolled out"] * bool(rollouts),
    ]
    status.summary = ", ".join(counts)


def _applied_objects(addon: Deployed) -> Iterator[Object]:
    """A helper names its object too, but maybe by an API version that is no longer served."""
    for item in addon.resources:
        if f"{item['type']}.{item['name']}" in addon.listed.objects or _id_of(addon, item) == "crds":
            values = item["values"]
            yield _name_of(
                make(values["api_version"], values["kind"], values["name"], values.get("namespace")), "default"
            )


def _id_of(addon: Deployed, resource: Mapping[str, Any]) -> str | None:
    return addon.listed.resources.get(f"{resource['type']}.{resource['name']}")


def _name_of(item: Object, default_namespace: str) -> Object:
    namespace = None if is_cluster_wide(object_key(item)) else item["metadata"].get("namespace") or default_namespace
    return make(item["apiVersion"], item["kind"], item["metadata"]["name"], namespace)


def _key(item: Mapping[str, Any]) -> tuple[str, str, str]:
    kind = f"{item['apiVersion'].rpartition('/')[0]}/{item['kind']}"
    return kind, item["metadata"]["name"], item["metadata"].get("namespace", "")


def _reporters(addon: Deployed, live: Sequence[Object], kubectl: Kubectl, status: AddonStatus) -> list[Object]:
    """The objects through which the add-on's controllers report, whoever made them."""
    if addon.listed.type == "Calico" and live:
        reports = kubectl.items("tigerastatuses.operator.tigera.io")
        if not reports:
            status.findings.append(Finding("TigeraStatus calico", False, "The operator has not reported yet."))
        return reports
    crds = [item["metadata"]["name"] for item in live if item["kind"] == "CustomResourceDefinition"]
    kinds = [name for name in crds if re.fullmatch(rf"(?:{_FLUX_KINDS})toolkit\.fluxcd\.io", name)]
    return kubectl.items(",".join(kinds), "--all-namespaces") if kinds else []
