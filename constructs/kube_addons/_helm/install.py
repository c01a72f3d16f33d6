"""Any chart, in order: its namespace, its CRDs, what it needs, and its release."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from .._kube.addon_site import AddonSite
from .._kube.apply import apply
from .._kube.bundle import Bundle
from .._kube.identity import identity_of, object_key
from .._kube.objects import namespace_object
from .._kube.pod_security import BUILT_IN_NAMESPACES, PodSecurity, enforcing
from .._kube.removal import RemovalPolicy
from .._kube.source import ManifestSource
from .._kube.yaml.writer import tokens_in
from .._options import checks
from .._options.errors import ConfigError
from .._terraform.expressions import Expr, For, fn, literal, variable
from .._terraform.resolving import may_wait
from .._terraform.templates import Template, condition
from .crds import crds_of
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


def install(site: AddonSite, release: Release, options: Install) -> None:
    switches = _switches(options.crd_switch)
    off, on = (
        [as_yaml(nested(dict.fromkeys(switches, state)), site.hold)] if switches else [] for state in (False, True)
    )
    layers = [as_yaml(layer, site.hold) for layer in release.layers]
    planned = [
        as_known_at_plan(site, layer) if text.has_token else text
        for layer, text in zip(release.layers, layers, strict=True)
    ]
    rendering = render(site, "chart", release, [*planned, *off])
    held = site.local("chart_objects", lasting_objects(rendering, site.expression(release.namespace)))

    # With this annotation Helm leaves an object in place that a release which is taken over holds.
    bundle = _with_namespace(Bundle(site, "install", {KEEP_ANNOTATION: KEEP}), release.namespace, options)
    bundle.add_source(ManifestSource.objects(options.needs), namespace=release.namespace)
    local_keys = [site.expression(identity_of(object_key(item))) for item in bundle.local_objects]
    crd_keys = literal([])
    checks.flag("manage_crds", options.manage_crds)
    if options.manage_crds and release.options.skip_crds is not True:
        with_crds = render(site, "chart_with_crds", release, [*planned, *on]) if switches else rendering
        crds = crds_of(site, with_crds, switches, left_to_helm=held.splat("key"))
        bundle.add_download(replace(crds, tokens=release.tokens))
        crd_keys = fn.keys(crds.headers)
    else:
        bundle.may_drop.add("crds")

    conditions = nothing_lost(site, release, staying=fn.concat(held.splat("key"), local_keys), crds=crd_keys)
    if site.removal is RemovalPolicy.RETAIN:
        conditions.append(nothing_at_risk(site, "at_risk", held))
    guards = _guard(site, "release_check", conditions)
    if any(layer.has_token for layer in layers):
        guards += _guard(site, "release_late_check", _with_every_value(site, release, [*layers, *off], rendering))
    declare_release(site, release, [*layers, *off], after=[*apply(bundle), *guards], skip_crds=True)
    record_objects(site, release, rendering)


def _switches(crd_switch: str | Sequence[str]) -> Sequence[str]:
    switches = crd_switch if isinstance(crd_switch, list | tuple) else [cast(str, crd_switch)]
    for switch in switches:
        checks.known("crd_switch", switch, "it names a value at synth")
        checks.matches("crd_switch", switch, r"[-\w]+(?:\.[-\w]+)*", "a dotted value such as 'crds.enabled'")
    return switches


def _with_namespace(bundle: Bundle, name: str, options: Install) -> Bundle:
    checks.flag("create_namespace", options.create_namespace)
    create = options.create_namespace and name not in BUILT_IN_NAMESPACES
    if options.pod_security is not None and not create:
        raise ConfigError(f"pod_security has no effect, since this add-on does not make the namespace {name}; drop it.")
    labels = None if options.pod_security is None else enforcing(bundle.site, name, options.pod_security)
    return bundle.add_namespace(namespace_object(name, labels), create=create)


def _with_every_value(site: AddonSite, release: Release, layers: Sequence[Template], planned: Expr) -> list[Condition]:
    """A second rendering, if the first had stand-ins. While a value is unknown, it is the apply that stops."""
    has_stand_ins = Expr((lambda: str(int(any(may_wait(site.stack, token) for token in tokens_in(release.layers)))),))
    renderings, rendering = (
        render(site, "chart_as_released", release, layers, count=has_stand_ins, at_plan=False),
        variable("it"),
    )
    each = For(rendering, in_=renderings)
    same = site.local(
        "chart_has_same_crds", fn.alltrue(each.to_list(rendering.attr("crds").equals(planned.attr("crds"))))
    )
    problem = (
        f"A value of {site.inner_path} that comes from a resource turns a sub-chart with CRDs on or off, but CRDs are "
        "read at plan time. Pass a plain value or a variable."
    )
    held = fn.flatten(each.to_list(lasting_objects(rendering, site.expression(release.namespace))))
    at_risk = [nothing_at_risk(site, "at_risk_as_released", held)] if site.removal is RemovalPolicy.RETAIN else []
    return [condition(same, problem), *at_risk]


def _guard(site: AddonSite, id: str, conditions: list[Condition]) -> list[Element]:
    return [site.declare(id, TerraformData(lifecycle={"precondition": conditions}))] if conditions else []
