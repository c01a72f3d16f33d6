"""Waits for the workloads of which Helm would accept fewer Pods than they ask for, and which may be none."""

from dataclasses import replace

from .._apply.helpers import manifest
from .._apply.inventory_maps import inventory_namespace
from .._apply.lookups import listing
from .._apply.owner import Owner
from .._apply.rollout import ENDED, SUCCEEDED
from .._apply.waits import WHOLE_OBJECT
from .._objects.identity import JOB_KEY, NAMESPACE_KEY
from .._objects.inventory import inventory_name
from .._options.tokens import STAND_IN
from .._terraform.blocks import reference
from .._terraform.expressions import (
    EACH_KEY,
    EACH_VALUE,
    Expr,
    Operand,
    choose,
    fn,
    literal,
    matches,
    string,
    unmarked,
    variable,
)
from .._terraform.specs import Block
from .._terraform.templates import template
from .keys import kind_in, lookup_by_key, name_in, namespace_in
from .marks import COMES_BACK
from .release import Release
from .rendering import OBJECT, keys_of, versions_of

_KINDS = f"^(?:{'|'.join(ENDED)})/"


def helm_waits(owner: Owner, release: Release, objects: Expr) -> Expr:
    """The provider has one flag for the install and the uninstall.

    The uninstall would wait for a role that has come back, or lose its own record with the release's namespace.
    """
    takes_its_record = OBJECT.attr("key").equals(NAMESPACE_KEY + release.namespace) & ~OBJECT.attr("is_kept")
    may_wait = fn.length(keys_of(objects, COMES_BACK | takes_its_record)).equals(0)
    return owner.local("helm_waits", release.flag(owner, "wait") & may_wait)


def await_workloads(owner: Owner, release: Release, objects: Expr, waits: Expr) -> Block:
    """Each wait is updated, and so waits again, with each revision. One that failed leaves the inventory as it was, so
    the next deploy makes another revision.
    """
    key, resource = OBJECT.attr("key"), owner.elements["release"]
    is_wanted = release.flag(owner, "wait") & (~fn.startswith(key, "batch/") | release.flag(owner, "wait_for_jobs"))
    # In the deploy that takes a release over, the provider waits for no Job.
    is_skipped = ~waits | (literal(release.take_over) & fn.startswith(key, JOB_KEY))
    is_left_to_us = OBJECT.attr("may_lack_pods") | (is_skipped & matches(_KINDS, key))
    is_known = ~OBJECT.attr("is_hook") & ~fn.strcontains(key, STAND_IN)
    workloads = owner.local("workloads", versions_of(objects, is_wanted & is_left_to_us & is_known))
    lookup = lookup_by_key(workloads)
    exists = fn.length(listing(owner, owner, "live_workloads", lookup, after=[resource]).at(EACH_KEY)).above(0)
    place = {"name": name_in(EACH_KEY), "namespace": namespace_in(EACH_KEY)}
    workload: Operand = {"apiVersion": EACH_VALUE, "kind": kind_in(EACH_KEY), "metadata": place}
    # The rendering may have a workload that the release lacks. Its wait then looks at the inventory, and passes.
    inventory = {"name": inventory_name(release.namespace, release.name), "namespace": inventory_namespace(owner)}
    other: Operand = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": inventory}
    revision = unmarked(reference(resource).attr("metadata.revision"))
    of_kind = _patterns(owner).at(kind_in(EACH_KEY))
    patterns = fn.concat(of_kind, [string("^|revision ", revision)])
    field = {"key": WHOLE_OBJECT, "value": fn.sensitive(patterns.at(variable("field.value"))), "value_type": "regex"}
    indices = fn.range(fn.length(of_kind) + 1)
    arguments = replace(
        manifest(fn.jsonencode(choose(exists, workload, other)), "kube-addons"),
        for_each=workloads,
        wait_for={"dynamic": {"field": {"for_each": indices, "content": field}}},
        timeouts={"create": string(reference(resource).attr("timeout"), "s")},
        lifecycle={"ignore_changes": ["yaml_body"]},
    )
    return owner.declare_helper("watch", arguments, [resource])


def _patterns(owner: Owner) -> Expr:
    """By kind, all that a workload matches once it is ready."""
    by_kind = {
        template(kind.partition("/")[2]): [
            template(f"{pattern}| kind:ConfigMap metadata:") for pattern in (*ended, *SUCCEEDED.get(kind, ()))
        ]
        for kind, ended in ENDED.items()
    }
    return owner.inventory.blocks.local("ready_patterns", by_kind)
