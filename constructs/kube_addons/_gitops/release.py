"""Hands a release over to Flux or Argo CD. Its namespace and CRDs stay with Terraform, and so do its guards."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._apply.deletion import ONE_VERSION
from .._apply.helpers import manifest
from .._apply.lookups import listing
from .._apply.owner import Owner
from .._charts.chart import Chart, OciChart, RepositoryChart
from .._charts.options import FLAGS
from .._charts.release import Release
from .._charts.rendering import Rendered
from .._helm.cluster import releases_of
from .._helm.deploy import Prepared
from .._helm.history import History, short_digest
from .._helm.inventory import contents_of, write_attempt
from .._helm.keys import kind_in, lookup_by_key, name_in, namespace_in
from .._objects.applications import KEPT_BY_ARGO, SYNC_OPTIONS
from .._objects.charts.contents import Contents
from .._objects.files.lock import without_credentials
from .._objects.hand_over import MANAGED_BY
from .._objects.identity import SECRET_KEY
from .._objects.objects import annotations_of
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.blocks import reference
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, Operand, fn, literal, matches, unmarked, variable
from .._terraform.memory import remembered
from .._terraform.naming import REHEARSED_AS
from .._terraform.specs import Dependencies
from .deliver import deliver
from .engine import ChartSpec, Manager
from .plain_secrets import refuse_private_key

# This is the name of the provider's program, which Helm takes for its field manager.
_USUAL_MANAGER = "terraform-provider-helm_v3.1.1_x5"
_PASSED_ON = ("timeout_seconds", "wait", "wait_for_jobs", "max_history", "disable_webhooks", "skip_crds")
_ITEM = variable("item")


def hand_release_over(
    owner: Owner, manager: Manager, name: str, release: Release, chart: Chart, prepared: Prepared
) -> None:
    layers, rendered = prepared.layers, prepared.rendered
    if not isinstance(chart, RepositoryChart | OciChart):
        raise ConfigError(f"{manager.engine.title} cannot read a local chart; publish it, or drop managed_by.")
    if without_credentials(chart.location) != chart.location:
        raise ConfigError(
            "its repository's address has a credential in its query, which cannot go to Git; pass password=."
        )
    if release.write_only:
        raise ConfigError("a WriteOnly value cannot go to Git; have the chart name a Secret, and put that in objects=.")
    for option, default in FLAGS.items():
        if (given := getattr(release.options, option)) != default and (option not in _PASSED_ON or is_token(given)):
            raise ConfigError(f"helm's {option} cannot be passed on to {manager.engine.title}; drop it.")
    if release.integers:
        raise ConfigError(f"helm's integers cannot be passed on to {manager.engine.title}; drop it.")
    values = _merged([layer.data for layer in layers])
    refuse_private_key(repr(values))
    # The helper of an aggregated role would delete that role.
    owner.forget("helm_release", "release")
    owner.forget("kubectl_manifest", "marks")
    if not owner.enabled:
        return
    if not manager.engine.runs_helm:
        _refuse_what_argo_would_lose(rendered)

    history, contents = History(owner, release, releases_of(owner)), rendered.contents
    own: Operand = {
        "own_install": history.is_own_install | literal(release.take_over),
        MANAGED_BY: manager.engine.title,
    }
    attempt = write_attempt(owner, release, fn.merge(contents_of(owner, contents), own), prepared.after)
    is_own = [] if release.take_over else [history.is_own()]
    owner.guard(attempt, [history.is_not_locked(), *is_own])

    helms = literal("") if manager.engine.runs_helm else _field_manager(owner, contents)
    given = [owner.expression(chart.url), owner.expression(str(release.chart.version)), *map(owner.hold, layers)]
    digest = owner.local("digest", unmarked(short_digest(fn.tolist(given))))
    delivery = manager.engine.for_release(name, ChartSpec(release, chart, values, helms), digest)
    timeout = f"{release.options.timeout_seconds}s"
    synced = deliver(owner, manager, name, delivery, digest=digest, timeout=timeout, files={}, after=[attempt])
    manager.ledger.add(name, "-", f"Release {release.id}", is_pruned=False)
    if not manager.engine.runs_helm:
        _keep(owner, manager, contents, synced)


def _merged(layers: Sequence[object]) -> dict[str, Any]:
    """Merges the layers of values as Helm does. A token is unknown at synth, so it cannot be merged with a mapping."""
    result: dict[str, Any] = {}
    for layer in layers:
        if is_token(layer) or not isinstance(layer, Mapping):
            raise ConfigError("with managed_by, values are merged at synth; put each Terraform value under its key.")
        for key, value in layer.items():
            both = (result.get(key), value)
            may_be_mappings = all(
                isinstance(one, Mapping) or (is_token(one) and not isinstance(one, str)) for one in both
            )
            result[key] = _merged(both) if may_be_mappings else value
    return result


def _field_manager(owner: Owner, contents: Contents) -> Expr:
    """Returns the name of Helm's field manager, as one of the release's objects has it when the hand-over begins."""
    readable = sorted(key for key in contents.held if re.match(ONE_VERSION, key) and not key.startswith(SECRET_KEY))
    sample = owner.data("sampled", {key: contents.held[key].written["apiVersion"] for key in readable[:1]})
    found = fn.flatten(fn.values(listing(owner, owner, "sample", lookup_by_key(sample))))
    names = fn.try_(found.at(0).attr("metadata.managedFields").splat("manager"), [])
    helms = For(_ITEM, in_=names, where=matches("(?i)helm", _ITEM)).to_list(_ITEM)
    owner.helpers.add("field_manager")
    return reference(owner.declare("field_manager", remembered(fn.concat(helms, [_USUAL_MANAGER]).at(0)))).attr("input")


def _refuse_what_argo_would_lose(rendered: Rendered) -> None:
    if keys := rendered.generated():
        raise ConfigError(
            f"its chart generates values in {', '.join(keys)}. Argo CD would generate them anew, such as a password "
            "that is in use. Have the chart's values name a Secret that exists, or leave the add-on with Terraform."
        )
    kept = (item for item in rendered.contents.every if item.is_kept)
    if keys := [
        item.key for item in kept if "Prune=false" not in annotations_of(item.written).get(SYNC_OPTIONS, "Prune=false")
    ]:
        raise ConfigError(
            f"Argo CD would prune {', '.join(keys)} if its chart dropped it. Have the chart's values add Prune=false "
            f"to its {SYNC_OPTIONS}. For CRDs, pass crd_switch."
        )


def _keep(owner: Owner, manager: Manager, contents: Contents, after: Dependencies) -> None:
    """Argo CD prunes what leaves a chart, though the chart marks it as kept. So Terraform marks it for Argo CD."""
    unmarked_yet = {
        key: item.written["apiVersion"]
        for key, item in contents.held.items()
        if item.is_kept and SYNC_OPTIONS not in annotations_of(item.written)
    }
    metadata = {
        "name": name_in(EACH_KEY),
        "namespace": namespace_in(EACH_KEY),
        "annotations": fn.zipmap(list(KEPT_BY_ARGO), list(KEPT_BY_ARGO.values())),
    }
    arguments = replace(
        manifest(
            fn.jsonencode({"apiVersion": EACH_VALUE, "kind": kind_in(EACH_KEY), "metadata": metadata}),
            "kube-addons/kept",
        ),
        for_each=owner.data("kept_for_argo", unmarked_yet),
    )
    element = owner.declare_helper("kept", arguments, after)
    element.note = {} if manager.engine.is_rehearsed else {REHEARSED_AS: {"for_each": {}}}
