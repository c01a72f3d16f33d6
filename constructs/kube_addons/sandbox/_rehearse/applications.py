"""Waits for what the real Argo CD makes of each Application, and says what that is."""

import re
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..._objects.applications import API_VERSION, IN_CLUSTER, error_of, revision_of, verdict_of
from .._control_plane import ControlPlane
from .._services import Services

_LONGEST_WAIT = 90
_NO_WAY_OUT = "(?i)network is unreachable|could not resolve|no such host|dial tcp: lookup"
# An Application may bring further ones, and a first error may pass, as when a Secret comes a moment later.
_SECONDS_UNCHANGED = 8


@dataclass
class Syncs:
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def syncs_of(sandbox: Services, cluster: ControlPlane, made_up: Collection[str]) -> Syncs:
    """``made_up`` names the repositories that exist for real, and of whose files the sandbox has none."""
    argo, start = sandbox.argo.get(cluster), time.monotonic()
    found, since = Syncs(), start
    while argo and argo.is_wanted and not argo.problem:
        verdicts = list(_verdicts(sandbox, cluster, made_up))
        now = Syncs(*([text for is_fault, text, _ in verdicts if is_fault == wanted] for wanted in (True, False)))
        since, found = since if now == found else time.monotonic(), now
        is_settled = all(is_final for *_, is_final in verdicts) and time.monotonic() - since > _SECONDS_UNCHANGED
        if is_settled or time.monotonic() - start > _LONGEST_WAIT:
            break
        time.sleep(0.5)
    return Syncs([argo.problem]) if argo and argo.problem else found


def _verdicts(sandbox: Services, cluster: ControlPlane, made_up: Collection[str]) -> Iterator[tuple[bool, str, bool]]:
    """For each: whether it is a fault, the text, and whether that will stay so."""
    api = cluster.system_api
    for item in api.items(f"/apis/{API_VERSION}/applications"):
        subject, (is_ready, message) = f"The Application {item['metadata']['name']}", verdict_of(item)
        if is_ready:
            yield False, f"{subject} is synced and healthy, at {revision_of(item)}.", True
        elif reason := _why_left_out(sandbox, item, made_up):
            yield False, f"{subject} was left out, since {reason}.", True
        else:
            yield True, f"{subject} is not ready. {message}", bool(error_of(item)) or "Degraded" in message
    for item in api.items(f"/apis/{API_VERSION}/applicationsets"):
        conditions = {one["type"]: one for one in item.get("status", {}).get("conditions", ())}
        error, subject = conditions.get("ErrorOccurred", {}), f"The ApplicationSet {item['metadata']['name']}"
        if error.get("status") == "True" and re.search(_NO_WAY_OUT, error["message"]):
            yield False, f"{subject} was left out, since a generator reads outside the sandbox.", True
        elif error.get("status") != "False":
            yield (
                True,
                f"{subject} is not ready. {error.get('message', 'Argo CD has not reported on it.')}",
                bool(error),
            )


def _why_left_out(sandbox: Services, application: Any, made_up: Collection[str]) -> str:
    spec, error = application["spec"], error_of(application)
    if spec["destination"].get("server", IN_CLUSTER) != IN_CLUSTER:
        return f"its destination {spec['destination']['server']} is outside the sandbox"
    for source in spec.get("sources") or [spec.get("source", {})]:
        url = source.get("repoURL", "")
        name = re.sub(r"^(?:\w+://[^/]+/|[^/:]+:)|(?:\.git)?/*$", "", url)
        owner, _, repository = name.rpartition("/")
        if source.get("chart"):
            if "helm pull" in error or re.search(_NO_WAY_OUT, error):
                return f"the mirror lacks the chart {source['chart']} {source.get('targetRevision')} of {url}"
        elif url.startswith(("http", "oci")) or (served := sandbox.git.find(repository, owner)) is None:
            return f"the sandbox does not serve {url}, and never contacts it"
        elif name in made_up and "path does not exist" in error:
            return f"the sandbox has none of the files of {name}; pass --repository {name}=FOLDER"
        elif not served.deploy_keys:
            return f"Terraform gives it no key for {url}"
    return "it reads outside the sandbox" if re.search(_NO_WAY_OUT, error) else ""
