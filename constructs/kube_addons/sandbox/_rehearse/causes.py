"""Finds in the cluster what Terraform does not report."""

from collections.abc import Iterator

from .._kube_api import KubeApi


def refused_pods(api: KubeApi) -> Iterator[str]:
    """Helm counts a Deployment with no Pod as ready, if one may be unavailable."""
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
