"""Finds the Pods that Pod Security refuses. Helm counts a Deployment with none as ready, if one may be unavailable."""

from collections.abc import Iterator

from .._kube_api import KubeApi


def refused_pods(api: KubeApi) -> Iterator[str]:
    for deployment in api.items("/apis/apps/v1/deployments"):
        name = "{namespace}/{name}".format_map(deployment["metadata"])
        for condition in deployment["status"].get("conditions", []):
            if condition["type"] == "ReplicaFailure" and "violates PodSecurity" in condition.get("message", ""):
                yield f"The Deployment {name} gets no Pod: {condition['message']}"
