"""A release, between the two parts of its inventory: first what the deploy tries, and last what it has done."""

from collections.abc import Sequence
from dataclasses import dataclass

from kube_addons_providers.values import Value

from .._apply.owner import Owner
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, choose, fn, unmarked
from .._terraform.naming import DECLARED
from .._terraform.specs import Block, Dependencies
from .cluster import releases_of
from .history import WRITTEN, History, outline_of, short_digest
from .inventory import write_attempt, write_result
from .marks import mark_as_helms
from .release import Release
from .rendering import IS_STEADY, OBJECT, keys_of
from .resource import declare_release
from .values import Layer
from .waits import await_workloads, helm_waits
from .write_only import revision_of_write, write_with


@dataclass(frozen=True)
class Rendered:
    objects: Expr
    """As the plan knows them."""
    manifest: Expr
    """With every value, and so maybe unknown until the apply."""
    planned_manifest: Expr
    planned_layers: Sequence[Value]


def contents_of(objects: Expr) -> dict[str, Expr]:
    """For the inventory."""
    is_kept = OBJECT.attr("is_kept")
    return {
        name: fn.join("\n", keys_of(objects, IS_STEADY & holds))
        for name, holds in (("objects", ~is_kept), ("kept", is_kept))
    }


def deploy(
    owner: Owner, release: Release, layers: Sequence[Layer], rendered: Rendered, *, after: Dependencies, skip_crds: bool
) -> Block:
    history, objects = History(owner, release, releases_of(owner)), rendered.objects
    given = [
        owner.expression(release.chart.path),
        owner.expression(release.chart.version or ""),
        *map(owner.hold, layers),
    ]
    inputs = owner.local("inputs", unmarked(short_digest(fn.tolist(given))))
    # A chart may generate text, so the same inputs keep their first outline.
    is_unchanged = history.written.text("inputs").equals(inputs)
    outline = owner.local(
        "outline", choose(is_unchanged, history.written.text("outline"), outline_of(rendered.manifest))
    )
    check = owner.stop_unless(
        "history_check", [history.is_not_locked(), history.leaves_nothing_behind(outline), history.can_come_back()]
    )
    tried = {**contents_of(objects), "inputs": inputs, "outline": outline}
    revision = revision_of_write(owner) if release.write_only else None
    tried |= {} if revision is None else {WRITTEN: revision}
    data = {**tried, "own_install": history.is_own_install}
    attempt = write_attempt(owner, release, data, [*after, check])
    attempt.note = {DECLARED: inputs}
    on_its_cluster = owner.stop_unless("cluster_check", [], also_a_destroy=[history.is_on_its_cluster(attempt)])
    marks = mark_as_helms(owner, release, objects, [attempt, on_its_cluster])
    wait = helm_waits(owner, release, objects)
    resource = declare_release(
        owner, release, layers, history, after=[attempt, on_its_cluster, marks], wait=wait, skip_crds=skip_crds
    )
    if revision is not None:
        write_with(owner, resource, release.write_only, revision)
    deployed_at = unmarked(reference(resource).attr("metadata.last_deployed"))
    done = {
        **{f"deployed_{name}": value for name, value in {**tried, "removal": owner.removal.value}.items()},
        "revision": unmarked(reference(resource).attr("metadata.revision")),
        "deployed_at": deployed_at,
        "overtaken": history.overtaken,
    }
    waits = await_workloads(owner, release, objects, wait)
    write_result(owner, release, done, [resource, waits], only_if=history.is_not_installed_anew(deployed_at))
    return resource
