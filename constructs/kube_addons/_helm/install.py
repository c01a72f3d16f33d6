"""Any chart, in order: its namespace, its CRDs, what it needs, and its release."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from kube_addons_providers.arguments import Condition

from .._apply.apply import apply, with_known_identity
from .._apply.owner import Owner
from .._apply.pod_security import BUILT_IN_NAMESPACES, PodSecurity, enforcing
from .._apply.sources import own_namespace, read_source
from .._objects.identity import object_key
from .._objects.objects import Object, annotated, namespace_object
from .._objects.removal import RemovalPolicy
from .._objects.source import ManifestSource
from .._options import checks
from .._options.errors import ConfigError
from .._terraform.expressions import Expr, For, fn, literal, matches, variable
from .._terraform.specs import Block, Dependencies
from .._terraform.templates import Template, condition
from .cluster import releases_of
from .crds import CRDS, ChartCrds, apply_crds, has_every_crd, make_others
from .deploy import Rendered, deploy
from .guards.chart import nothing_at_risk
from .guards.leaks import has_right_types, notes_hold_no_write_only
from .guards.settings import FixedSetting, none_changed
from .release import Release
from .rendering import KEEP, KEEP_ANNOTATION, keys_of, manifest_of, objects_in, render
from .values import Layer, as_known_at_plan, as_yaml, nested


@dataclass(frozen=True, kw_only=True)
class Install:
    needs: Sequence[Object]
    """The objects that come before the release."""
    crd_switch: str | Sequence[str]
    manage_crds: bool
    helm_makes_crds: bool = False
    """Whether the first install makes those of ``crds/``, where the add-on does not manage them."""
    after: Dependencies = ()
    fixed: Sequence[FixedSetting] = ()
    accept_changes: Mapping[str, str] = field(default_factory=dict)
    service_account: str | None = None
    """One that some Pod of the chart must run as."""


@dataclass(frozen=True)
class Prepared:
    layers: Sequence[Layer]
    rendered: Rendered
    after: Dependencies
    """What the release waits for."""


def needs_of(
    owner: Owner,
    release: Release,
    objects: Sequence[Mapping[str, Any]],
    create_namespace: bool,
    pod_security: PodSecurity | None,
) -> list[Object]:
    """The release's namespace and these objects."""
    namespace = _namespace(owner, release.namespace, create_namespace, pod_security)
    needs = read_source(owner, ManifestSource.objects(objects), namespace=release.namespace)
    # With this annotation Helm leaves an object in place that a release which is taken over holds.
    return [annotated(with_known_identity(owner, item), {KEEP_ANNOTATION: KEEP}) for item in (*namespace, *needs)]


def install(owner: Owner, release: Release, options: Install) -> Block:
    prepared = prepare(owner, release, options)
    skip_crds = options.manage_crds or not options.helm_makes_crds
    return deploy(owner, release, prepared.layers, prepared.rendered, after=prepared.after, skip_crds=skip_crds)


def prepare(owner: Owner, release: Release, options: Install) -> Prepared:
    """Declares all that comes before the release."""
    switches = _switches(options.crd_switch)
    off, on = (
        [as_yaml(nested(dict.fromkeys(switches, state)), owner.hold)] if switches else [] for state in (False, True)
    )
    layers = [as_yaml(layer, owner.hold) for layer in release.layers]
    planned = [
        as_known_at_plan(owner, layer) if text.has_token else text
        for layer, text in zip(release.layers, layers, strict=True)
    ]
    rendering = render(owner, "chart", release, [*planned, *off])
    manifest = manifest_of(rendering)
    objects = owner.local("chart_objects", objects_in(manifest, literal(release.namespace)))

    crds = ChartCrds(literal([]), [])
    cluster = releases_of(owner)
    if options.manage_crds and release.options.skip_crds is not True:
        owner.kinds_defined |= release.chart.kinds
        crds = apply_crds(
            owner, release, rendering, [*planned, *on], switches, left_to_helm=keys_of(objects), after=[cluster.check]
        )
    if not crds.resources or (not owner.enabled and owner.removal is RemovalPolicy.RETAIN):
        owner.forget("kubectl_manifest", CRDS)
    cluster.declare(owner, release, objects, crds.keys, list(map(object_key, options.needs)))

    guards = [cluster.check]
    if owner.removal is RemovalPolicy.RETAIN:
        guards.append(owner.stop_unless("check", nothing_at_risk(owner, "at_risk", objects)))
    if any(layer.has_token for layer in layers):
        manifest, conditions = _with_every_value(owner, release, [*layers, *off], rendering)
        if switches and crds.resources:
            conditions.append(has_every_crd(owner, release, [*layers, *on], fn.concat(crds.keys, keys_of(objects))))
        guards.append(owner.stop_unless("late_check", conditions))
    conditions = none_changed(owner, release.namespace, manifest, options.fixed, options.accept_changes)
    conditions += [notes_hold_no_write_only(owner, rendering)] if release.write_only else []
    conditions += [_runs_as(owner, manifest, options.service_account)] if options.service_account else []
    if conditions:
        guards.append(owner.stop_unless("settings_check", conditions))
    after = [*apply(owner, "install", options.needs, after=crds.resources), *guards, *options.after]
    if crds.others is not None:
        after.append(make_others(owner, release, crds.others, [*owner.start, *after]))
    return Prepared([*layers, *off], Rendered(objects, manifest, manifest_of(rendering), [*planned, *off]), after)


def _runs_as(owner: Owner, manifest: Expr, account: str) -> Condition:
    return condition(
        matches(rf"""serviceAccount(?:Name)?"?: *["']?{re.escape(account)}[^-.\w]""", manifest),
        f"No Pod of {owner.inner_path} runs as the ServiceAccount {account}, which has the Pod Identity. Pass ",
        "service_account=ServiceAccountValues(...) with the value by which the chart names its ServiceAccount.",
    )


def _switches(crd_switch: str | Sequence[str]) -> Sequence[str]:
    switches = crd_switch if isinstance(crd_switch, list | tuple) else [cast(str, crd_switch)]
    for switch in switches:
        checks.known("crd_switch", switch, "it names a value at synth")
        checks.matches("crd_switch", switch, r"[-\w]+(?:\.[-\w]+)*", "a dotted value such as 'crds.enabled'")
    return switches


def _namespace(owner: Owner, name: str, create_namespace: bool, pod_security: PodSecurity | None) -> list[Object]:
    create = create_namespace and name not in BUILT_IN_NAMESPACES
    if pod_security is not None and not create:
        raise ConfigError(f"pod_security has no effect, since this add-on does not make the namespace {name}; drop it.")
    labels = None if pod_security is None else enforcing(owner, name, pod_security)
    # A namespace that the cluster comes with only gets the labels, and is never deleted.
    is_declared = create or (create_namespace and bool(owner.namespace_labels))
    return own_namespace(owner, namespace_object(name, labels), create=is_declared)


def _with_every_value(
    owner: Owner, release: Release, layers: Sequence[Template], planned: Expr
) -> tuple[Expr, list[Condition]]:
    """The manifest of a second rendering, if the first had stand-ins, and what must hold of it.

    While a value is unknown, it is the apply that stops.
    """
    renderings = render(owner, "chart_as_released", release, layers, count=release.count_if_late(owner), at_plan=False)
    each = For(rendering := variable("it"), in_=renderings)
    same = owner.local(
        "chart_has_same_crds", fn.alltrue(each.to_list(rendering.attr("crds").equals(planned.attr("crds"))))
    )
    problem = (
        f"A value of {owner.inner_path} that comes from a resource turns a sub-chart with CRDs on or off, but CRDs are "
        "read at plan time. Pass a plain value or a variable."
    )
    manifest = fn.concat(each.to_list(manifest_of(rendering)), [manifest_of(planned)]).at(0)
    has_secret = fn.issensitive(fn.join("", list(map(owner.hold, layers))))
    conditions = [condition(same, problem), has_right_types(owner, manifest, has_secret=has_secret)]
    if owner.removal is RemovalPolicy.RETAIN:
        objects = fn.flatten(each.to_list(objects_in(manifest_of(rendering), literal(release.namespace))))
        conditions += nothing_at_risk(owner, "at_risk_as_released", owner.local("objects_as_released", objects))
    return manifest, conditions
