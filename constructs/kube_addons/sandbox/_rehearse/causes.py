"""Finds in the cluster what Terraform does not report."""

from collections.abc import Callable, Iterator
from typing import Any

from .._kube_api import KubeApi

_READY: dict[str, Callable[[Any, Any], object]] = {
    "/apis/apps/v1/deployments": lambda spec, status: status.get("availableReplicas", 0) >= spec["replicas"],
    "/apis/apps/v1/statefulsets": lambda spec, status: status.get("availableReplicas", 0) >= spec["replicas"],
    "/apis/apps/v1/daemonsets": lambda _, status: not status.get("numberUnavailable"),
    "/apis/batch/v1/jobs": lambda _, status: status.get("completionTime"),
    "/api/v1/persistentvolumeclaims": lambda _, status: status.get("phase") == "Bound",
    "/api/v1/services": lambda spec, status: spec["type"] != "LoadBalancer" or status.get("loadBalancer"),
}


def refused_pods(api: KubeApi) -> Iterator[str]:
    """A wait for such a Deployment says only that its time is up, and with no wait nothing does."""
    for deployment in api.items("/apis/apps/v1/deployments"):
        name = "{namespace}/{name}".format_map(deployment["metadata"])
        for condition in deployment["status"].get("conditions", []):
            if condition["type"] == "ReplicaFailure" and "violates PodSecurity" in condition.get("message", ""):
                yield f"The Deployment {name} gets no Pod: {condition['message']}"


def failed_syncs(api: KubeApi) -> Iterator[str]:
    """A wait says only that its time is up."""
    for item in api.items("/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations"):
        for condition in item.get("status", {}).get("conditions", []):
            if condition["status"] == "False":
                yield (
                    "The Kustomization {namespace}/{name} is not ready. ".format_map(item["metadata"])
                    + condition["message"]
                )


def awaited_by_helm(api: KubeApi, *, is_destroy: bool) -> Iterator[str]:
    """Helm says only that its time is up."""
    for path, is_ready in _READY.items():
        for item in api.items(path):
            metadata = item["metadata"]
            release = metadata.get("annotations", {}).get("meta.helm.sh/release-name")
            name = f"{path.rpartition('/')[2]} {metadata['namespace']}/{metadata['name']}"
            if release and is_destroy and "deletionTimestamp" in metadata:
                yield f"The release {release} waits for {name} to go. Its finalizers are {metadata.get('finalizers')}."
            elif release and not is_destroy and not is_ready(item["spec"], item["status"]):
                yield f"The release {release} waits for {name} to be ready."
