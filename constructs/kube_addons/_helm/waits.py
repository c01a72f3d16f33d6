"""Waits for what Helm does not. Helm may call a workload ready while Pods are missing, or be unable to wait at all."""

from dataclasses import replace

from .._apply.helpers import manifest
from .._apply.inventory_maps import inventory_namespace
from .._apply.lookups import listing
from .._apply.owner import Owner
from .._apply.rollout import ENDED, SUCCEEDED
from .._apply.waits import WHOLE_OBJECT
from .._charts.release import Release
from .._charts.rendering import Rendered
from .._objects.charts.contents import Contents
from .._objects.charts.objects import ChartObject
from .._objects.identity import JOB_KEY, NAMESPACE_KEY
from .._objects.identity import namespace_in as namespace_of
from .._objects.inventory import inventory_name
from .._objects.objects import field_at, pod_spec_of
from .._terraform.blocks import reference
from .._terraform.expressions import (
    EACH_KEY,
    EACH_VALUE,
    Expr,
    For,
    Operand,
    choose,
    fn,
    literal,
    string,
    unmarked,
    variable,
)
from .._terraform.specs import Block
from .history import History
from .keys import kind_in, lookup_by_key, name_in, namespace_in
from .marks import comes_back
from .unread import unread_in

_CLAIM, _SERVICE = "core/PersistentVolumeClaim", "core/Service"
_READY = {
    **{kind: [*ended, *SUCCEEDED.get(kind, ())] for kind, ended in ENDED.items()},
    _SERVICE: [r"loadBalancer:map\[ingress:\[map"],
}


def helm_may_wait(release: Release, contents: Contents) -> bool:
    """Tells whether Helm's own wait would end. The provider has one flag for the install and the uninstall.

    An uninstall would wait for a role that has come back, or lose its own record with the release's namespace. An
    install would wait for a claim that gets its volume only when a Pod mounts it.
    """
    objects = [item for item in contents.first.objects if not item.is_hook]
    if any(
        comes_back(item) or (item.key == NAMESPACE_KEY + release.namespace and not item.is_kept) for item in objects
    ):
        return False
    mounted = {
        (namespace_of(item.key), field_at(volume, "persistentVolumeClaim", "claimName"))
        for item in objects
        if item.kind != "batch/CronJob" and field_at(item.written, "spec", "replicas") != 0
        for volume in pod_spec_of(item.written).get("volumes") or ()
    }
    claims = {(namespace_of(item.key), item.written["metadata"]["name"]) for item in objects if item.kind == _CLAIM}
    # Only Helm can wait for an object whose name synth does not know.
    return claims <= mounted or not all(map(contents.has_steady_name, filter(_has_a_wait, objects)))


def await_workloads(
    owner: Owner, release: Release, rendered: Rendered, resource: Block, history: History, *, is_left_to_helm: bool
) -> list[Block]:
    """Declares a wait for each workload that needs one. A new revision updates each wait, which then waits again.

    A failed wait leaves the inventory as it was, so the next deploy makes another revision.
    """
    contents, is_late = rendered.contents, bool(rendered.values.late_paths)
    awaited = {
        item.key: item.written["apiVersion"]
        for item in contents.steady
        if _has_a_wait(item) and not item.is_hook
        if not is_left_to_helm or _may_lack_pods(item, is_late=is_late) or item.key.startswith(JOB_KEY)
    }
    if not awaited or release.options.wait is False:
        return []
    key, version = variable("key"), variable("version")
    # The provider waits for no Job when it makes its resource by upgrading a release.
    is_job_left = history.was_retried | literal(release.take_over or not is_left_to_helm)
    is_job_wanted = release.flag(owner, "wait_for_jobs") & is_job_left
    is_wanted = release.flag(owner, "wait") & (~fn.startswith(key, JOB_KEY) | is_job_wanted)
    workloads = owner.local(
        "workloads", For(key, version, in_=owner.data("awaited", awaited), where=is_wanted).to_map(key, version)
    )
    # All that is read is in the state. So a workload that may hold a write-only value is taken to be there.
    unread = [name for name in unread_in(release, contents) if name in awaited]
    read = (
        For(key, version, in_=workloads, where=~fn.contains(unread, key)).to_map(key, version) if unread else workloads
    )
    live = listing(owner, owner, "live_workloads", lookup_by_key(read), after=[resource])
    exists = fn.try_(fn.length(live.at(EACH_KEY)).above(0), True)
    place = {"name": name_in(EACH_KEY), "namespace": namespace_in(EACH_KEY)}
    workload: Operand = {"apiVersion": EACH_VALUE, "kind": kind_in(EACH_KEY), "metadata": place}
    # The rendering may have a workload that the release lacks. Its wait then looks at the inventory, and passes.
    inventory = {"name": inventory_name(release.namespace, release.name), "namespace": inventory_namespace(owner)}
    other: Operand = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": inventory}
    revision = unmarked(reference(resource).attr("metadata.revision"))
    of_kind = _patterns(owner).at(kind_in(EACH_KEY))
    patterns = fn.concat(of_kind, [string("^|revision ", revision)])
    field = {"key": WHOLE_OBJECT, "value": fn.sensitive(patterns.at(variable("field.value"))), "value_type": "regex"}
    arguments = replace(
        manifest(fn.jsonencode(choose(exists, workload, other)), "kube-addons"),
        for_each=workloads,
        wait_for={"dynamic": {"field": {"for_each": fn.range(fn.length(of_kind) + 1), "content": field}}},
        timeouts={"create": string(reference(resource).attr("timeout"), "s")},
        lifecycle={"ignore_changes": ["yaml_body"]},
    )
    return [owner.declare_helper("watch", arguments, [resource])]


def _has_a_wait(item: ChartObject) -> bool:
    if item.kind == _SERVICE:
        spec = item.written.get("spec")
        return field_at(spec, "type") == "LoadBalancer" and not field_at(spec, "externalIPs")
    return item.kind in _READY


def _may_lack_pods(item: ChartObject, *, is_late: bool) -> bool:
    """Helm accepts as many missing Pods as ``maxUnavailable``. By default that is a quarter of a Deployment's.

    If the release has a Terraform value, synth cannot be sure of either number.
    """
    if item.kind != "apps/Deployment":
        return item.kind == "apps/DaemonSet"
    spec = item.written.get("spec")
    replicas, limit = field_at(spec, "replicas"), field_at(spec, "strategy", "rollingUpdate", "maxUnavailable")
    return is_late or str(limit or 0).rstrip("%") != "0" or (isinstance(replicas, int) and replicas >= 4)


def _patterns(owner: Owner) -> Expr:
    """Returns, by kind, the patterns that an object matches once it is ready."""
    by_kind = {
        kind.partition("/")[2]: [f"{pattern}| kind:ConfigMap metadata:" for pattern in patterns]
        for kind, patterns in _READY.items()
    }
    return owner.inventory.blocks.data("ready_patterns", by_kind)
