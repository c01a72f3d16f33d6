"""Stands in for the kubelet and a cloud, as far as Helm and Terraform wait for them. No container runs."""

import http.client
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from ._kube_api import KubeApi

HOLD_ANNOTATION = "kube-addons/sandbox-hold"
"""A Pod with this annotation never becomes ready, a Service gets no address, and a claim no volume."""

# From the range that is set aside for documentation.
_ADDRESS = "192.0.2.1"

Controller = Callable[[KubeApi, dict[str, Any]], None]


@contextmanager
def playing_controllers(api: KubeApi) -> Iterator[None]:
    """The threads end once the block is left and the API server has stopped."""
    stop = threading.Event()

    def loop(objects: str, controller: Controller) -> None:
        while not stop.wait(0.1):
            # The API server may be restarting; a new watch lists every object again.
            with suppress(OSError, http.client.HTTPException, ValueError):
                _watch(api, objects, controller)

    controllers: dict[str, Controller] = {
        "pods?fieldSelector=status.phase%3DPending": _start,
        "services?fieldSelector=spec.type%3DLoadBalancer": _give_address,
        "persistentvolumeclaims?": _give_volume,
        "namespaces?fieldSelector=status.phase%3DTerminating": _finish_deletion,
    }
    for arguments in controllers.items():
        threading.Thread(target=loop, args=arguments, name="sandbox-controller", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _watch(api: KubeApi, objects: str, controller: Controller) -> None:
    path = f"/api/v1/{objects}&watch=true"
    with closing(api.send("GET", path, timeout=None)) as connection, connection.getresponse() as events:
        for event in map(json.loads, events):
            is_there = event.get("type") in ("ADDED", "MODIFIED")
            if is_there and HOLD_ANNOTATION not in event["object"]["metadata"].get("annotations", {}):
                controller(api, event["object"])


def _set_status(api: KubeApi, resource: str, item: dict[str, Any], status: dict[str, Any]) -> None:
    namespace, name = item["metadata"]["namespace"], item["metadata"]["name"]
    api.status("PATCH", f"/api/v1/namespaces/{namespace}/{resource}/{name}/status", {"status": status})


def _start(api: KubeApi, pod: dict[str, Any]) -> None:
    for name in _claims_of(pod):
        claim = api.get(f"/api/v1/namespaces/{pod['metadata']['namespace']}/persistentvolumeclaims/{name}")
        if claim and HOLD_ANNOTATION not in claim["metadata"].get("annotations", {}):
            _give_volume(api, claim)
    if any(owner["kind"] == "Job" for owner in pod["metadata"].get("ownerReferences", [])):
        status: dict[str, Any] = {"phase": "Succeeded"}
    else:
        since = pod["metadata"]["creationTimestamp"]
        conditions = [
            {"type": kind, "status": "True", "lastTransitionTime": since} for kind in ("ContainersReady", "Ready")
        ]
        status = {"phase": "Running", "conditions": conditions}
    _set_status(api, "pods", pod, status)


def _give_address(api: KubeApi, service: dict[str, Any]) -> None:
    if not service["status"].get("loadBalancer"):
        _set_status(api, "services", service, {"loadBalancer": {"ingress": [{"ip": _ADDRESS}]}})


def _give_volume(api: KubeApi, claim: dict[str, Any]) -> None:
    """The real controller binds the two. A claim that asks for a volume of the user's own is left to find it."""
    metadata, spec = claim["metadata"], claim["spec"]
    if spec.get("volumeName") or spec.get("selector") or spec.get("storageClassName") == "":
        return
    if _awaits_its_first_pod(api, claim):
        return
    name = f"pvc-{metadata['uid']}"
    volume = {
        **{field: spec.get(field) for field in ("accessModes", "storageClassName", "volumeMode")},
        "capacity": spec["resources"]["requests"],
        "claimRef": {field: metadata[field] for field in ("namespace", "name", "uid")},
        "csi": {"driver": "sandbox", "volumeHandle": name},
    }
    api.status("POST", "/api/v1/persistentvolumes", {"metadata": {"name": name}, "spec": volume})


def _awaits_its_first_pod(api: KubeApi, claim: dict[str, Any]) -> bool:
    name, metadata = claim["spec"].get("storageClassName"), claim["metadata"]
    storage_class = name and api.get(f"/apis/storage.k8s.io/v1/storageclasses/{name}")
    if not storage_class or storage_class["volumeBindingMode"] != "WaitForFirstConsumer":
        return False
    pods = api.items(f"/api/v1/namespaces/{metadata['namespace']}/pods")
    return not any(metadata["name"] in _claims_of(pod) for pod in pods)


def _claims_of(pod: dict[str, Any]) -> list[str]:
    volumes = pod["spec"].get("volumes", [])
    return [volume["persistentVolumeClaim"]["claimName"] for volume in volumes if "persistentVolumeClaim" in volume]


def _finish_deletion(api: KubeApi, namespace: dict[str, Any]) -> None:
    """No Pod answers for an APIService, so the real controller can never ask it, and would keep an empty namespace."""
    conditions = namespace["status"].get("conditions", [])
    if [item["type"] for item in conditions if item["status"] == "True"] == ["NamespaceDeletionDiscoveryFailure"]:
        api.status("PUT", f"/api/v1/namespaces/{namespace['metadata']['name']}/finalize", {**namespace, "spec": {}})
