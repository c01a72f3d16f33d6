"""Hands a release over to Flux or Argo CD. Its namespace and CRDs stay with Terraform, and so do its guards."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kube_addons_providers.arguments import Condition

from .._apply.deletion import ONE_VERSION
from .._apply.helpers import manifest
from .._apply.lookups import listing
from .._apply.owner import Owner
from .._helm.chart import Chart, OciChart, RepositoryChart
from .._helm.cluster import releases_of
from .._helm.deploy import Rendered, contents_of
from .._helm.documents import bodies_in
from .._helm.history import History, short_digest
from .._helm.install import Prepared
from .._helm.inventory import write_attempt
from .._helm.keys import kind_in, lookup_by_key, name_in, namespace_in
from .._helm.options import FLAGS
from .._helm.release import Release
from .._helm.rendering import IS_STEADY, OBJECT, keys_of, manifest_of, objects_in, render, versions_of
from .._objects.applications import KEPT_BY_ARGO
from .._objects.hand_over import MANAGED_BY
from .._objects.identity import SECRET_KEY
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.blocks import reference
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, Operand, fn, literal, matches, unmarked, variable
from .._terraform.memory import remembered
from .._terraform.naming import REHEARSED_AS
from .._terraform.specs import Dependencies
from .._terraform.templates import condition
from .deliver import deliver
from .engine import ChartSpec, Manager
from .plain_secrets import refuse_private_key

# This is the name of the provider's program, which Helm takes for its field manager.
_USUAL_MANAGER = "terraform-provider-helm_v3.1.1_x5"
_PASSED_ON = ("timeout_seconds", "wait", "wait_for_jobs", "max_history", "disable_webhooks", "skip_crds")
_KEY, _ITEM = variable("key"), variable("item")


def hand_release_over(
    owner: Owner, manager: Manager, name: str, release: Release, chart: Chart, prepared: Prepared
) -> None:
    layers, rendered = prepared.layers, prepared.rendered
    if not isinstance(chart, RepositoryChart | OciChart):
        raise ConfigError(f"{manager.engine.title} cannot read a local chart; publish it, or drop managed_by.")
    if release.write_only:
        raise ConfigError("a WriteOnly value cannot go to Git; have the chart name a Secret, and put that in objects=.")
    for option, default in FLAGS.items():
        if (given := getattr(release.options, option)) != default and (option not in _PASSED_ON or is_token(given)):
            raise ConfigError(f"helm's {option} cannot be passed on to {manager.engine.title}; drop it.")
    values = _merged([layer.data for layer in layers])
    refuse_private_key(repr(values))
    # The helper of an aggregated role would delete that role.
    owner.forget("helm_release", "release")
    owner.forget("kubectl_manifest", "marks")
    if not owner.enabled:
        return

    history = History(owner, release, releases_of(owner))
    conditions = [history.is_not_locked(), *([] if release.take_over else [history.is_own()])]
    if not manager.engine.runs_helm:
        conditions += [_generates_nothing(owner, release, rendered), _can_be_kept(owner, rendered.objects)]
    check = owner.stop_unless("history_check", conditions)
    own_install = history.is_own_install | literal(release.take_over)
    data: dict[str, Operand] = {
        **contents_of(rendered.objects),
        "own_install": own_install,
        MANAGED_BY: manager.engine.title,
    }
    attempt = write_attempt(owner, release, data, [*prepared.after, check])

    helms = literal("") if manager.engine.runs_helm else _field_manager(owner, rendered.objects)
    given = [owner.expression(chart.url), owner.expression(str(release.chart.version)), *map(owner.hold, layers)]
    digest = owner.local("digest", unmarked(short_digest(fn.tolist(given))))
    delivery = manager.engine.for_release(name, ChartSpec(release, chart, values, helms), digest)
    timeout = f"{release.options.timeout_seconds}s"
    synced = deliver(owner, manager, name, delivery, digest=digest, timeout=timeout, files={}, after=[attempt])
    manager.ledger.add(name, "-", f"Release {release.id}", is_pruned=False)
    if not manager.engine.runs_helm:
        _keep(owner, manager, rendered.objects, synced)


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


def _field_manager(owner: Owner, objects: Expr) -> Expr:
    """Returns the name of Helm's field manager, as one of the release's objects has it when the hand-over begins."""
    key = OBJECT.attr("key")
    readable = versions_of(objects, IS_STEADY & matches(f"^(?:{ONE_VERSION})", key) & ~fn.startswith(key, SECRET_KEY))
    versions = owner.local("readable_objects", readable)
    first = For(_KEY, in_=fn.slice(fn.keys(versions), 0, fn.min(1, fn.length(versions)))).to_map(
        _KEY, versions.at(_KEY)
    )
    found = fn.flatten(fn.values(listing(owner, owner, "sample", lookup_by_key(first))))
    names = fn.try_(found.at(0).attr("metadata.managedFields").splat("manager"), [])
    helms = For(_ITEM, in_=names, where=matches("(?i)helm", _ITEM)).to_list(_ITEM)
    owner.helpers.add("field_manager")
    return reference(owner.declare("field_manager", remembered(fn.concat(helms, [_USUAL_MANAGER]).at(0)))).attr("input")


def _generates_nothing(owner: Owner, release: Release, rendered: Rendered) -> Condition:
    again = manifest_of(render(owner, "chart_for_git", release, rendered.planned_layers))
    differing = fn.setsubtract(bodies_in(rendered.planned_manifest), bodies_in(again))
    objects = objects_in(fn.join("\n---\n", differing), literal(release.namespace))
    keys = owner.local("generated", keys_of(objects, ~OBJECT.attr("is_hook")))
    return condition(
        fn.length(keys).equals(0),
        *(f"The chart of {owner.inner_path} generates values in ", fn.join(", ", keys), ". Argo CD would generate "),
        "them anew, such as a password that is in use. Have the chart's values name a Secret that exists, or leave ",
        "the add-on with Terraform.",
    )


def _can_be_kept(owner: Owner, objects: Expr) -> Condition:
    keys = owner.local("unkept_by_argo", keys_of(objects, OBJECT.attr("is_kept") & OBJECT.attr("is_pruned_by_argo")))
    return condition(
        fn.length(keys).equals(0),
        *("Argo CD would prune ", fn.join(", ", keys), f" if the chart of {owner.inner_path} dropped it. Have the "),
        "chart's values add Prune=false to its argocd.argoproj.io/sync-options. For CRDs, pass crd_switch.",
    )


def _keep(owner: Owner, manager: Manager, objects: Expr, after: Dependencies) -> None:
    """Argo CD prunes what leaves a chart, though the chart marks it as kept. So Terraform marks it for Argo CD."""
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
        for_each=versions_of(objects, IS_STEADY & OBJECT.attr("is_kept") & ~OBJECT.attr("has_sync_options")),
    )
    element = owner.declare_helper("kept", arguments, after)
    element.note = {} if manager.engine.is_rehearsed else {REHEARSED_AS: {"for_each": {}}}
