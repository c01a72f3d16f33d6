"""Renders a release's chart at synth, and parts what Helm is to hold from the CRDs that Terraform applies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from .._apply.owner import Owner
from .._objects.charts.contents import Contents
from .._objects.charts.copies import probe_of, with_dependencies, without_crds
from .._objects.charts.files import files_of_copy
from .._objects.charts.objects import ChartObject
from .._objects.charts.template import HelmFailed, Rendering, Request, render
from .._objects.identity import CRD_KEY
from .._objects.withheld import WRITE_ONLY_STAND_IN
from .._objects.yaml.writer import to_yaml
from .._options.errors import ConfigError
from .._options.tokens import STAND_IN
from .archive import ChartFile, copy_of_folder
from .options import USUAL_APIS
from .placeholders import SynthValues
from .release import Release

GIVE_IT_AT_SYNTH = "Pass a plain value, or a TerraformVariable with its TF_VAR_<name> set for the synth too."


@dataclass(frozen=True, repr=False)
class Rendered:
    values: SynthValues
    chart: ChartFile
    """The chart that the release installs. It may be a copy without the CRDs."""
    request: Request | None
    contents: Contents
    """What Helm is to hold."""
    with_crds: Contents
    """The same, for the original chart with its CRD switches on."""

    @property
    def templated_crds(self) -> list[ChartObject]:
        """The CRDs that the templates can make, and that Helm is not to hold."""
        held = {item.key for item in self.contents.crds()}
        return [item for item in self.with_crds.crds() if item.key not in held]

    @property
    def crds(self) -> Mapping[str, ChartObject]:
        """By its key, each CRD that is taken out of the chart. Of two with one name, the first counts."""
        held = {item.key for item in self.contents.crds()}
        every = reversed([*self.with_crds.first.crd_folders, *self.with_crds.crds()])
        return {item.key: item for item in every if item.key.startswith(CRD_KEY) and item.key not in held}

    def generated(self) -> list[str]:
        """Returns the key of each object, other than a hook, that differs when the same values are rendered again."""
        twice = Contents(*map(_unless_failed, render(self.request, self.request))) if self.request else self.contents
        return [item.key for item in twice.first.objects if not (item.is_hook or twice.has_steady_text(item))]


def render_release(owner: Owner, release: Release, *, may_copy: bool) -> Rendered:
    """With ``may_copy``, the release gets a copy of the chart that lacks each CRD which Helm would delete."""
    values = SynthValues(owner, release.layers)
    try:
        return _render(owner, release, values, may_copy)
    except HelmFailed as error:
        failure = error
    if values.has_hidden_secrets:
        # The chart may check the form of a secret, which no placeholder has.
        values = SynthValues(owner, release.layers, reveals_secrets=True)
        try:
            return _unless_it_shows_a_secret(_render(owner, release, values, may_copy))
        except HelmFailed as error:
            failure = error
    advice = f"\nSynth has only a placeholder for {', '.join(values.late_paths)}. If that is why: {GIVE_IT_AT_SYNTH}"
    raise ConfigError(
        f"Helm cannot render its chart: {values.without_secrets(str(failure))}{advice * values.has_placeholders}"
    )


def nothing_rendered(owner: Owner, release: Release) -> Rendered:
    contents = Contents(Rendering(), Rendering())
    return Rendered(SynthValues(owner, []), release.chart, None, contents, contents)


def _render(owner: Owner, release: Release, values: SynthValues, may_copy: bool) -> Rendered:
    chart, options = release.chart, release.options
    folder = cast(Path, chart.at_synth)
    flags = (
        f"--kube-version={release.kube_version}",
        *(f"--api-versions={api}" for api in (*USUAL_APIS, *options.api_versions)),
        *(f"--set={path}={number}" for path, number in release.integers.items()),
        *["--no-hooks"] * (options.disable_webhooks is True),
        # A schema would refuse a placeholder. The provider checks the real values.
        *["--skip-schema-validation"] * bool(values.late_paths or release.write_only),
    )
    folder = with_dependencies(folder) if options.dependency_update is not False and folder.is_dir() else folder
    off, on = (
        Request(folder, release.name, release.namespace, (*values.texts, *map(to_yaml, release.switched(state))), flags)
        for state in (False, True)
    )
    contents = _contents(off)
    with_crds = Contents(*map(_unless_failed, render(on, _varied(on)))) if release.crd_switches else contents
    if may_copy and (names_by_source := _deletable_crds(contents)):
        chart = copy_of_folder(
            owner, "without-crds", chart.version, without_crds(files_of_copy(folder), names_by_source)
        )
        contents = _contents(off := replace(off, chart=cast(Path, chart.at_synth)))
    return Rendered(values, chart, off, contents, with_crds)


def _contents(request: Request) -> Contents:
    first, second = render(request, replace(_varied(request), chart=probe_of(request.chart, 2)))
    first = _unless_failed(first)
    if isinstance(second, HelmFailed):
        # A later revision may need what only a lookup finds.
        (second,) = render(replace(request, chart=probe_of(request.chart, 1)))
    return Contents(first, _unless_failed(second))


def _varied(request: Request) -> Request:
    """Returns the request with other placeholders."""
    texts = (text.replace(STAND_IN, "another-placeholder") for text in request.values)
    return replace(
        request, values=tuple(text.replace(WRITE_ONLY_STAND_IN, f"{WRITE_ONLY_STAND_IN}0") for text in texts)
    )


def _unless_failed(result: Rendering | HelmFailed) -> Rendering:
    if isinstance(result, HelmFailed):
        raise HelmFailed(str(result))
    return result


def _deletable_crds(contents: Contents) -> dict[str, list[str]]:
    """Returns their names, by the template that makes them. One that the release would get with other text stays."""
    names: dict[str, list[str]] = {}
    for item in contents.crds():
        if not (item.is_kept or item.is_in_a_list) and contents.has_steady_text(item):
            names.setdefault(item.source, []).append(item.key.removeprefix(CRD_KEY))
    return names


def _unless_it_shows_a_secret(rendered: Rendered) -> Rendered:
    names = (item.key for item in rendered.contents.every)
    in_the_stack: Sequence[str] = [*names, *(item.text for item in rendered.crds.values())]
    if any(form in text for form in rendered.values.revealed for text in in_the_stack):
        raise ConfigError(
            "its chart puts the value of a sensitive variable in a name or a CRD, and so in cdk.tf.json; pass that "
            "value in a variable that is not sensitive."
        )
    return rendered
