"""Reads a release from the Secrets in which Helm keeps it."""

import base64
import gzip
import json
from collections.abc import Mapping
from typing import Any

import yaml

from ..._objects.objects import Object
from .kubectl import Kubectl
from .model import Finding


def read_release(kubectl: Kubectl, in_state: Mapping[str, Any]) -> tuple[Finding, list[Object]]:
    """Also the objects that it should have."""
    namespace, name = in_state["namespace"], in_state["name"]
    subject = f"Helm release {namespace}/{name}"
    records = kubectl.items("secrets", f"--namespace={namespace}", f"--selector=owner=helm,name={name}")
    if not records:
        return Finding(subject, False, "It is missing."), []
    latest = max(records, key=lambda record: int(record["metadata"]["labels"]["version"]))
    release = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(latest["data"]["release"]))))
    state, revision, deployed = (
        release["info"]["status"],
        release["version"],
        (in_state.get("metadata") or {}).get("revision"),
    )
    problem = ""
    if state != "deployed":
        # Helm's description of a failure may quote a value, so it is not shown.
        problem = f"Revision {revision} is {state}."
    elif deployed not in (None, revision):
        problem = f"Someone else has upgraded it or rolled it back, from revision {deployed} to {revision}."
    # Helm takes a key that stands twice, which the library's own reader refuses. Only the names are needed here.
    documents = [item for item in yaml.load_all(release.get("manifest", ""), yaml.CBaseLoader) if item]
    objects = [item for document in documents for item in document.get("items", [document]) if "metadata" in item]
    return Finding(subject, not problem, problem, release["chart"]["metadata"]["version"]), objects
