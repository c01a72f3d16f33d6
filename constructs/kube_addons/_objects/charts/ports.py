"""Finds the lists of ports that Helm cannot change.

Helm's patch tells ports apart by their number alone. If TCP and UDP share a number, it drops both or adds neither.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from ..objects import Object, pod_spec_of

Ports = Mapping[str, list[Any]]
"""This maps the name of each container to its ports. A Service has its ports under its own name."""


def holders_of_ports(kube_object: Object) -> dict[str, dict[str, Any]]:
    """Returns, under the keys of ``Ports``, each part of the object that has a field ``ports``, or could have one."""
    if (kube_object["apiVersion"], kube_object["kind"]) == ("v1", "Service"):
        return {kube_object["metadata"]["name"]: spec} if isinstance(spec := kube_object.get("spec"), dict) else {}
    pod = pod_spec_of(kube_object) if kube_object["apiVersion"].startswith("apps/") else {}
    containers = (item for name in ("initContainers", "containers") for item in pod.get(name) or ())
    return {str(item.get("name")): item for item in containers if isinstance(item, dict)}


def ports_of(kube_object: Object) -> Ports:
    holders = holders_of_ports(kube_object).items()
    return {name: holder["ports"] for name, holder in holders if isinstance(holder.get("ports"), list)}


def doubled_in(ports: Ports) -> Ports:
    """Returns the lists in which a number stands twice."""
    return {name: listed for name, listed in ports.items() if len(set(map(_number, listed))) < len(listed)}


def line_of(key: str, ports: Ports) -> str:
    """Returns the object's line in an inventory: its key and a digest of those lists. It is empty if it has none."""
    doubled = doubled_in(ports)
    return f"{key} {hashlib.sha256(json.dumps(doubled, sort_keys=True).encode()).hexdigest()[:10]}" if doubled else ""


def lines_of_ports(objects: Mapping[str, Object]) -> list[str]:
    return [line for key, item in objects.items() if (line := line_of(key, ports_of(item)))]


def _number(port: Any) -> str:
    return str(port.get("port", port.get("containerPort")) if isinstance(port, Mapping) else port)
