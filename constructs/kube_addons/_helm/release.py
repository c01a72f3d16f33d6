"""The ``helm_release`` of any add-on that is a chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from kube_addons_providers.elements import Element
from kube_addons_providers.helm import Release as ReleaseResource
from kube_addons_providers.values import Value

from .._kube.addon_site import AddonSite
from .._kube.holding import hold_resources
from .._kube.objects import make
from .._options import checks
from .._options.errors import ConfigError, located
from .._options.tokens import is_token
from .._terraform.expressions import Expr, choose, fn, literal, string
from .._terraform.memory import NOW, remembered
from .._terraform.site import Dependencies, override, reference
from .._terraform.templates import LONGEST_DIFF, Template, optional_template, template
from .chart import Chart, HelmChart
from .options import HelmOptions, check_options, release_flags
from .values import Layer, Values, read_layers
from .vendored import as_vendored, tell_of_release

_NAME = r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?"


@dataclass(frozen=True)
class Release:
    """What the user has asked for, checked."""

    chart: Chart
    namespace: str
    version: str | None
    name: str
    layers: Sequence[object]
    """The values, of which later ones win."""
    options: HelmOptions
    take_over: bool

    @property
    def tokens(self) -> list[str]:
        """Each text with a token that says which chart it is, or how to get it."""
        texts = (self.namespace, self.version, self.name, *vars(self.chart).values())
        return [text for text in texts if isinstance(text, str) and is_token(text)]


def release_of(
    site: AddonSite,
    chart: HelmChart,
    namespace: str,
    version: str | None,
    name: str | None,
    values: Values | None,
    options: HelmOptions | None,
    take_over: bool,
) -> Release:
    if not isinstance(chart, HelmChart):
        raise ConfigError(f"chart is of type {type(chart).__name__}; pass a HelmChart.repository, .oci or .local.")
    chart = cast(Chart, chart)
    chart.check()
    chart.check_version(version)
    if chart.password is not None:
        site.warn_if_plain("the chart's password", chart.password)
    checks.dns_label("namespace", namespace)
    # Never the construct's id, since a release with a new name is uninstalled.
    if name is None:
        name = chart.name_at_synth()
        if not re.fullmatch(_NAME, name):
            raise ConfigError("the chart's name is not known at synth, or cannot be a release's; pass release_name.")
    checks.matches("release_name", name, _NAME, "up to 53 lower-case letters, digits, '-' and '.'")
    options = HelmOptions() if options is None else options
    checks.instance("helm", options, HelmOptions)
    with located("helm"):
        check_options(options)
    checks.flag("take_over", take_over)
    if take_over and options.atomic is not False:
        raise ConfigError("with atomic, a failed install would delete what take_over has adopted; turn atomic off.")
    chart = as_vendored(site, chart, version, options)
    return Release(chart, namespace, version, name, read_layers(values), options, take_over)


def declare_release(
    site: AddonSite, release: Release, layers: Sequence[Layer], *, after: Dependencies, skip_crds: bool = False
) -> ReleaseResource:
    records = hold_resources(site, "release", [make("helm.sh/v3", "Release", release.name, release.namespace)])
    tell_of_release(site, release.chart, release.name, release.options, layers)
    before = [site.guards.gate, *site.depends_on, *after]
    texts = {
        "name": template(release.name),
        "namespace": template(release.namespace),
        **release.chart.arguments(site, optional_template(release.version)),
    }
    # A rendering of the chart takes these too, and would wait for any resource that they named directly.
    located_by = {
        name: site.through_local(text) if isinstance(text, Template) else text for name, text in texts.items()
    }
    resource = site.add(
        ReleaseResource,
        "release",
        provider=site.cluster.provider("helm"),
        depends_on=before,
        values=[_hidden_if_long(site, layer) for layer in layers],
        # Not through a local, which would keep their variables in a rehearsal that drops these two.
        repository_username=optional_template(release.chart.username),
        repository_password=optional_template(release.chart.password),
        description=_description(site, release, records),
        # Takes over a release that the state has lost.
        upgrade_install=True,
        take_ownership=release.take_over or None,
        # Stops the provider copying the values, sensitive or not, into `metadata`, which plans print.
        set_wo_revision=1,
        **located_by,
        **release_flags(release.options) | ({"skip_crds": True} if skip_crds else {}),
    )
    if with_tokens := [site.hold(layer) for layer in layers if layer.has_token]:
        override(resource, "metadata", _null_as_sensitive_as(fn.join("", with_tokens)))
    return resource


def _description(site: AddonSite, release: Release, records: Element) -> Value:
    """A new description makes the provider upgrade: after an edit to a local chart, or a -replace of this record."""
    site.helpers.add("release_repair")
    repaired = reference(site.declare("release_repair", remembered(NOW))).attr("input")
    if digest := release.chart.digest():
        return template(f"From the files {digest[:12]}, since ", repaired)
    # Until then there is none, so that a release which is older than the record is left alone.
    first = fn.try_(fn.values(reference(records)).at(0).attr("input.since"), repaired)
    return choose(repaired.equals(first), None, string("Repaired at ", repaired))


def _null_as_sensitive_as(text: Expr) -> Expr:
    """Plans print ``metadata``, and in it the chart's notes, which may repeat a value.

    The provider refuses anything but null there. A null can be sensitive all the same, and a conditional is if either
    of its sides is.
    """
    return choose(literal(True), None, choose(text.equals(""), None, None))


def _hidden_if_long(site: AddonSite, layer: Template) -> Value:
    return fn.sensitive(site.hold(layer)) if len(layer.to_json()) > LONGEST_DIFF else layer
