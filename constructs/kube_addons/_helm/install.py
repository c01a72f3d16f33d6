"""Any chart, in order: its namespace, its CRDs, what it needs, and its release."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from .._apply.apply import apply, with_known_identity
from .._apply.owner import Owner
from .._apply.pod_security import BUILT_IN_NAMESPACES, PodSecurity, enforcing
from .._apply.sources import own_namespace, read_source
from .._objects.identity import object_key
from .._objects.objects import Object, annotated, namespace_object
from .._objects.removal import RemovalPolicy
from .._objects.source import ManifestSource
from .._objects.yaml.writer import tokens_in
from .._options import checks
from .._options.errors import ConfigError
from .._terraform.expressions import Expr, For, fn, literal, variable
from .._terraform.resolving import may_wait
from .._terraform.templates import Template, condition
from .crds import CRDS, ChartCrds, apply_crds
from .existing import nothing_lost
from .inventory import record_objects
from .losses import nothing_at_risk
from .release import Release, declare_release
from .rendering import KEEP, KEEP_ANNOTATION, lasting_objects, render
from .values import as_known_at_plan, as_yaml, nested


@dataclass(frozen=True)
class Install:
    create_namespace: bool
    pod_security: PodSecurity | None
    crd_switch: str | Sequence[str]
    manage_crds: bool
    needs: Sequence[Mapping[str, Any]]


def install(owner: Owner, release: Release, options: Install) -> None:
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
    held = owner.local("chart_objects", lasting_objects(rendering, owner.expression(release.namespace)))

    namespace = _namespace(owner, release.namespace, options)
    needs = read_source(owner, ManifestSource.objects(options.needs), namespace=release.namespace)
    # With this annotation Helm leaves an object in place that a release which is taken over holds.
    objects = [annotated(with_known_identity(owner, item), {KEEP_ANNOTATION: KEEP}) for item in (*namespace, *needs)]
    crds = ChartCrds(literal([]), [])
    if options.manage_crds and release.options.skip_crds is not True:
        with_crds = render(owner, "chart_with_crds", release, [*planned, *on]) if switches else rendering
        crds = apply_crds(owner, release, with_crds, switches, left_to_helm=held.splat("key"))
    if not crds.resources or (not owner.enabled and owner.removal is RemovalPolicy.RETAIN):
        owner.forget("kubectl_manifest", CRDS)
    staying = fn.concat(held.splat("key"), list(map(object_key, objects)))
    conditions = nothing_lost(owner, release, staying=staying, crds=crds.keys)
    if owner.removal is RemovalPolicy.RETAIN:
        conditions.append(nothing_at_risk(owner, "at_risk", held))
    guards = _guard(owner, "check", conditions)
    if any(layer.has_token for layer in layers):
        guards += _guard(owner, "late_check", _with_every_value(owner, release, [*layers, *off], rendering))
    applied = apply(owner, "install", objects, after=crds.resources)
    declare_release(owner, release, [*layers, *off], after=[*applied, *guards], skip_crds=True)
    record_objects(owner, release, rendering)


def _switches(crd_switch: str | Sequence[str]) -> Sequence[str]:
    switches = crd_switch if isinstance(crd_switch, list | tuple) else [cast(str, crd_switch)]
    for switch in switches:
        checks.known("crd_switch", switch, "it names a value at synth")
        checks.matches("crd_switch", switch, r"[-\w]+(?:\.[-\w]+)*", "a dotted value such as 'crds.enabled'")
    return switches


def _namespace(owner: Owner, name: str, options: Install) -> list[Object]:
    create = options.create_namespace and name not in BUILT_IN_NAMESPACES
    if options.pod_security is not None and not create:
        raise ConfigError(f"pod_security has no effect, since this add-on does not make the namespace {name}; drop it.")
    labels = None if options.pod_security is None else enforcing(owner, name, options.pod_security)
    return own_namespace(owner, namespace_object(name, labels), create=create)


def _with_every_value(owner: Owner, release: Release, layers: Sequence[Template], planned: Expr) -> list[Condition]:
    """A second rendering, if the first had stand-ins. While a value is unknown, it is the apply that stops."""
    has_stand_ins = Expr((lambda: str(int(any(may_wait(owner.stack, token) for token in tokens_in(release.layers)))),))
    renderings, rendering = (
        render(owner, "chart_as_released", release, layers, count=has_stand_ins, at_plan=False),
        variable("it"),
    )
    each = For(rendering, in_=renderings)
    same = owner.local(
        "chart_has_same_crds", fn.alltrue(each.to_list(rendering.attr("crds").equals(planned.attr("crds"))))
    )
    problem = (
        f"A value of {owner.inner_path} that comes from a resource turns a sub-chart with CRDs on or off, but CRDs are "
        "read at plan time. Pass a plain value or a variable."
    )
    held = fn.flatten(each.to_list(lasting_objects(rendering, owner.expression(release.namespace))))
    at_risk = [nothing_at_risk(owner, "at_risk_as_released", held)] if owner.removal is RemovalPolicy.RETAIN else []
    return [condition(same, problem), *at_risk]


def _guard(owner: Owner, id: str, conditions: list[Condition]) -> list[Element]:
    return [owner.declare(id, TerraformData(lifecycle={"precondition": conditions}))] if conditions else []
