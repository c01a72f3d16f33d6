"""Stands in for the kubelet: marks Pods ready and the Pods of Jobs done. No container runs."""

import http.client
import json
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from ._kube_api import KubeApi

HOLD_ANNOTATION = "kube-addons/sandbox-hold"
"""A Pod with this annotation never becomes ready."""


@contextmanager
def marking_pods_ready(api: KubeApi) -> Iterator[None]:
    """The thread ends once the block is left and the API server has stopped."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(0.1):
            # The API server may be restarting; a new watch lists every Pod again.
            with suppress(OSError, http.client.HTTPException, ValueError):
                _watch(api)

    threading.Thread(target=loop, name="sandbox-kubelet", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _watch(api: KubeApi) -> None:
    path = "/api/v1/pods?watch=true&fieldSelector=status.phase%3DPending"
    with closing(api.send("GET", path, timeout=None)) as connection, connection.getresponse() as events:
        for event in map(json.loads, events):
            if event.get("type") in ("ADDED", "MODIFIED"):
                _start(api, event["object"]["metadata"])


def _start(api: KubeApi, pod: dict[str, Any]) -> None:
    if HOLD_ANNOTATION in pod.get("annotations", {}):
        return
    if any(owner["kind"] == "Job" for owner in pod.get("ownerReferences", [])):
        status: dict[str, Any] = {"phase": "Succeeded"}
    else:
        since = pod["creationTimestamp"]
        conditions = [
            {"type": kind, "status": "True", "lastTransitionTime": since} for kind in ("ContainersReady", "Ready")
        ]
        status = {"phase": "Running", "conditions": conditions}
    api.status("PATCH", f"/api/v1/namespaces/{pod['namespace']}/pods/{pod['name']}/status", {"status": status})
