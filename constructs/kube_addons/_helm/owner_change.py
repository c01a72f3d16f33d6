"""Makes a change of a release's owner a deploy of its own.

Neither Helm nor an engine knows what the other has applied. So a field or an object that left in the same deploy would
stay for good.
"""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition

from .._apply.commands import repair
from .._apply.owner import Owner
from .._charts.release import Release
from .._charts.values import Layer
from .._objects.applications import ARGO_CD
from .._objects.hand_over import IN_TWO_DEPLOYS, MANAGED_BY, MARKED
from .._terraform.expressions import Expr, Operand, fn, unmarked
from .._terraform.templates import condition
from .history import History, short_digest
from .inventory import Written


def content_of(owner: Owner, release: Release, layers: Sequence[Layer]) -> Expr:
    """Returns a digest of the chart's name, its version and the values, which is the same under every owner."""
    given: Operand = [release.chart.name, (release.chart.version or "").removeprefix("v"), *map(owner.hold, layers)]
    return owner.local("content", unmarked(short_digest(fn.tolist(given))))


def only_its_owner_changes(
    owner: Owner, release: Release, history: History, content: Expr, engine: str
) -> list[Condition]:
    """``engine`` is the title of the engine that is to have the release, or empty for Terraform."""
    written = history.written
    tried = written.text(MANAGED_BY)
    running = fn.lookup(written.data, "running_owner", tried)
    stays = ~written.exists | (tried.equals(engine) & running.equals(engine))
    is_running = written.text("content").equals(content) & fn.contains(["", content], written.text("running_content"))
    direct = condition(
        fn.contains(["", engine], tried) & fn.contains(["", engine], running),
        f"The release {release.id} would go straight from one engine to the other. First deploy it without managed_by.",
    )
    same_content = condition(
        fn.anytrue([stays, is_running, history.is_repaired]),
        f"This plan gives the release {release.id} to {engine or 'Terraform'}, with another version or other values ",
        f"than are known to be running. {IN_TWO_DEPLOYS} To go ahead all the same, and delete what is left over by ",
        *("hand, apply once with ", history.repair_flag, "."),
    )
    return [same_content, direct if engine else _helm_can_take_it(owner, release, written)]


def _helm_can_take_it(owner: Owner, release: Release, written: Written) -> Condition:
    """Helm refuses an object that it has never held, unless that has its marks. Only the cluster knows which exist."""
    new = fn.setsubtract(written.keys("objects", "kept"), written.keys("deployed_objects", "deployed_kept"))
    is_marked = fn.lookup(written.data, MARKED, "nothing").equals(written.text("content"))
    return condition(
        fn.anytrue([written.text(MANAGED_BY).differs_from(ARGO_CD), fn.length(new).equals(0), is_marked]),
        f"Argo CD has made objects of the release {release.id} that Helm has never held. Run this, and deploy ",
        *("again:\n  ", repair(owner, f"{release.id} --from-argo")),
    )
