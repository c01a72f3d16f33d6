"""A Helm release, for any add-on that is a chart."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.helm import Release
from kube_addons_providers.values import Value

from .._kube.addon import AddonSite
from .._kube.holding import hold_resources
from .._kube.objects import make
from .._kube.yaml.writer import to_yaml_template
from .._options import checks
from .._options.errors import located
from .._terraform.expressions import fn
from .._terraform.templates import LONGEST_DIFF, Template, optional_template, template
from .chart import Chart, HelmChart
from .options import HelmOptions, release_flags
from .values import Values, values_templates


def add_release(
    site: AddonSite,
    *,
    name: str,
    namespace: str,
    chart: HelmChart,
    version: str,
    options: HelmOptions | None,
    typed_values: Mapping[str, Any],
    values: Values | None,
    after: Sequence[ITerraformDependable],
    guard: Callable[[Sequence[Template]], Sequence[ITerraformDependable]] = lambda layers: (),
) -> Release:
    """``guard`` gets the layers of values, of which later ones win, and gives what the release must wait for."""
    options = HelmOptions() if options is None else options
    checks.instance("chart", chart, HelmChart)
    checks.instance("helm", options, HelmOptions)
    checks.matches(
        "release_name",
        name,
        r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?",
        "up to 53 lower-case letters, digits, '-' and '.'",
    )
    chart = cast(Chart, chart)
    chart.check()
    if chart.password is not None:
        site.warn_if_plain("the chart's password", chart.password)
    with located("helm"):
        flags = release_flags(options)
    layers = [to_yaml_template(typed_values, site.hold), *values_templates(values, site.hold)]
    hold_resources(site, "release", [make("helm.sh/v3", "Release", name, namespace)])
    return site.add(
        Release,
        "release",
        provider=site.cluster.provider("helm"),
        depends_on=[site.guards.gate, *site.depends_on, *after, *guard(layers)],
        name=template(name),
        namespace=template(namespace),
        values=[_hidden_if_long(site, layer) for layer in layers],
        repository_username=optional_template(chart.username),
        repository_password=optional_template(chart.password),
        # Takes over a release that the state has lost.
        upgrade_install=True,
        # Stops the provider copying the values, sensitive or not, into `metadata`, which plans print.
        set_wo_revision=1,
        **chart.arguments(site, template(version)),
        **flags,
    )


def _hidden_if_long(site: AddonSite, layer: Template) -> Value:
    return fn.sensitive(site.hold(layer)) if len(layer.to_json()) > LONGEST_DIFF else layer
