"""A Helm release, for any add-on that is a chart."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.helm import Release

from .._kube.addon import AddonSite
from .._kube.yaml.writer import to_yaml_template
from .._options import checks
from .._options.errors import located
from .._options.tokens import is_token
from .._terraform.templates import LONGEST_DIFF, interpolate, optional_template, template
from .metadata import chart_version
from .options import HelmChart, HelmOptions, Values, values_templates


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
) -> Release:
    options = HelmOptions() if options is None else options
    checks.instance("chart", chart, HelmChart)
    checks.instance("helm", options, HelmOptions)
    checks.matches(
        "release_name",
        name,
        r"[a-z0-9](?:[-a-z0-9.]{0,51}[a-z0-9])?",
        "up to 53 lower-case letters, digits, '-' and '.'",
    )
    chart._check()
    if chart._password is not None:
        site.warn_if_plain("the chart's password", chart._password)
    with located("helm"):
        flags = options._arguments()
    layers = [to_yaml_template(typed_values, site.hold), *values_templates(values, site.hold)]
    return site.add(
        Release,
        "release",
        provider=site.cluster.provider("helm"),
        depends_on=[*site.depends_on, *after],
        name=template(name),
        namespace=template(namespace),
        values=[_hidden_if_long(site, layer) for layer in layers],
        repository_username=optional_template(chart._username),
        repository_password=optional_template(chart._password),
        # Takes over a release that the state has lost.
        upgrade_install=True,
        # Stops the provider copying the values, sensitive or not, into `metadata`, which plans print.
        set_wo_revision=1,
        **_location(site, chart, template(version)),
        **flags,
    )


def _hidden_if_long(site: AddonSite, layer: str) -> str:
    return interpolate(f"sensitive({site.hold(layer)})") if len(layer) > LONGEST_DIFF else layer


def _location(site: AddonSite, chart: HelmChart, version: str) -> dict[str, Any]:
    location = chart._location
    if chart._kind == "local":
        if is_token(location):
            return {"chart": template(location)}
        path = os.path.abspath(os.path.expanduser(location))
        # With no version, the provider plans the installed one, whatever the chart says.
        return {"chart": template(path), "version": optional_template(chart_version(Path(path)))}
    if chart._kind == "repository":
        return {"repository": site.mirrored(location), "chart": template(chart._name), "version": version}
    if is_token(location.rpartition("/")[2]):
        return {"chart": template(location), "version": version}
    repository, _, name = location.rpartition("/")
    return {"repository": template(repository), "chart": name, "version": version}
