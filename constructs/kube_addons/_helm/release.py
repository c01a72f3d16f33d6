"""The ``helm_release`` of any add-on that is a chart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from kube_addons_providers.helm import Release as ReleaseResource
from kube_addons_providers.values import Value

from .._apply.owner import Owner
from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import DnsLabel
from .._terraform.blocks import Dependencies, override
from .._terraform.expressions import Expr, choose, fn, literal
from .._terraform.templates import LONGEST_DIFF, Template, optional_template, template
from .archive import ChartFile, chart_file
from .chart import Chart, HelmChart
from .options import HelmOptions, release_flags
from .repair import last_repair
from .survey import tell_of_release
from .values import Layer, Values, read_layers

_NAME = r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?"


@dataclass(frozen=True)
class Release:
    """What the user has asked for, checked."""

    chart: ChartFile
    namespace: str
    name: str
    layers: Sequence[object]
    """The values, of which later ones win."""
    options: HelmOptions
    take_over: bool


def release_of(
    owner: Owner,
    chart: HelmChart,
    namespace: str,
    version: str | None,
    name: str | None,
    values: Values | None,
    options: HelmOptions | None,
    take_over: bool,
) -> Release:
    chart = cast(Chart, chart)
    version, namespace = owner.known("version", version), owner.known("namespace", namespace, DnsLabel)
    chart.check_version(version)
    # Never the construct's id, since a release with a new name is uninstalled.
    if (name := owner.known("release_name", name)) is None:
        name = owner.known("the chart's name", chart.name_at_synth())
        if not re.fullmatch(_NAME, name):
            raise ConfigError("the chart's name is not known at synth, or cannot be a release's; pass release_name.")
    checks.matches("release_name", name, _NAME, "up to 53 lower-case letters, digits, '-' and '.'")
    options = HelmOptions() if options is None else options
    if take_over and options.atomic is not False:
        raise ConfigError("with atomic, a failed install would delete what take_over has adopted; turn atomic off.")
    owner.name_after("Release", namespace, name)
    file = chart_file(owner, chart, version, verify=options.verify is not False)
    return Release(file, namespace, name, read_layers(values), options, take_over)


def declare_release(
    owner: Owner, release: Release, layers: Sequence[Layer], *, after: Dependencies, skip_crds: bool = False
) -> ReleaseResource:
    tell_of_release(owner, release.chart, release.name, release.options, layers)
    resource = owner.add(
        ReleaseResource,
        "release",
        provider=owner.cluster.provider("helm"),
        depends_on=[*owner.start, *after],
        name=template(release.name),
        namespace=template(release.namespace),
        # A rendering of the chart takes this too, and would wait for any resource that it named directly.
        chart=owner.through_local(release.chart.path),
        version=optional_template(release.chart.version),
        values=[_hidden_if_long(owner, layer) for layer in layers],
        description=_description(owner, release),
        # Takes over a release that the state has lost.
        upgrade_install=True,
        take_ownership=release.take_over or None,
        # Stops the provider copying the values, sensitive or not, into `metadata`, which plans print.
        set_wo_revision=1,
        **release_flags(release.options) | ({"skip_crds": True} if skip_crds else {}),
    )
    if with_tokens := [owner.hold(layer) for layer in layers if layer.has_token]:
        override(resource, "metadata", _null_as_sensitive_as(fn.join("", with_tokens)))
    return resource


def _description(owner: Owner, release: Release) -> Value:
    """A new description makes the provider upgrade: after an edit to a local chart, or a -replace of this record."""
    since = last_repair(owner)
    return template(f"From the files {release.chart.digest[:12]}, " if release.chart.digest else "Deployed ", since)


def _null_as_sensitive_as(text: Expr) -> Expr:
    """Plans print ``metadata``, and in it the chart's notes, which may repeat a value.

    The provider refuses anything but null there. A null can be sensitive all the same, and a conditional is if either
    of its sides is.
    """
    return choose(literal(True), None, choose(text.equals(""), None, None))


def _hidden_if_long(owner: Owner, layer: Template) -> Value:
    return fn.sensitive(owner.hold(layer)) if len(layer.to_json()) > LONGEST_DIFF else layer
