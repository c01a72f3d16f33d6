"""Renders a release's chart at synth. The result says what Helm is to hold, and which CRDs Terraform applies."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from .._apply.kinds import has_claims
from .._apply.owner import Owner
from .._objects.charts.contents import Contents
from .._objects.charts.copies import keeping_secrets, probe_of, with_dependencies, without_crds
from .._objects.charts.files import files_of_copy
from .._objects.charts.lookups import answers_for, as_if_live, holds_a_live_value
from .._objects.charts.objects import ChartObject
from .._objects.charts.template import HelmFailed, Rendering, Request, render
from .._objects.identity import CRD_KEY, SECRET_KEY
from .._objects.removal import RemovalPolicy
from .._objects.yaml.writer import to_yaml
from .._options.errors import ConfigError
from .archive import ChartFile, changed_copy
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


def render_release(owner: Owner, release: Release, *, may_copy: bool) -> Rendered:
    """With ``may_copy``, the release gets a copy of the chart in which Helm deletes no CRD and no key to its data."""
    # A chart may check the length or the form of a secret, and so fail on the usual placeholder.
    for imitates_secrets in (False, True):
        values, other_values = (
            SynthValues(owner, release.layers, is_second=is_second, imitates_secrets=imitates_secrets)
            for is_second in (False, True)
        )
        try:
            return _render(owner, release, values, other_values, may_copy)
        except HelmFailed as error:
            problem = f"Helm cannot render its chart: {error}"
        except ConfigError as error:
            raise ConfigError(values.without_secrets(str(error))) from None
        if not values.has_secrets_to_imitate:
            break
    advice = f"\nSynth has only a placeholder for {', '.join(values.late_paths)}. If that is why: {GIVE_IT_AT_SYNTH}"
    raise ConfigError(values.without_secrets(problem) + advice * values.has_placeholders)


def nothing_rendered(owner: Owner, release: Release) -> Rendered:
    contents = Contents(Rendering(), Rendering())
    return Rendered(SynthValues(owner, []), release.chart, None, contents, contents)


def _render(owner: Owner, release: Release, values: SynthValues, other_values: SynthValues, may_copy: bool) -> Rendered:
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

    def requests(chart: Path, *, with_crds: bool) -> tuple[Request, Request]:
        switches = tuple(map(to_yaml, release.switched(with_crds)))
        first = Request(chart, release.name, release.namespace, values.texts + switches, flags)
        return first, replace(first, values=other_values.texts + switches)

    off = requests(folder, with_crds=False)
    contents = with_crds = _contents(*off)
    if release.crd_switches:
        with_crds = Contents(*map(_unless_failed, render(*requests(folder, with_crds=True))))
    if may_copy and (names_by_source := _deletable_crds(contents)):
        files = without_crds(files_of_copy(folder), names_by_source)
        chart = changed_copy(owner, chart, files)
        off = requests(cast(Path, chart.at_synth), with_crds=False)
        contents = _contents(*off)
    if may_copy and owner.removal is RemovalPolicy.RETAIN and (secrets := keys_to_data(off[0], contents)):
        names = {item.source: [one.written["metadata"]["name"] for one in secrets] for item in secrets}
        chart = changed_copy(owner, chart, keeping_secrets(files_of_copy(off[0].chart), names))
        off = requests(cast(Path, chart.at_synth), with_crds=False)
        contents = _contents(*off)
    return Rendered(values, chart, off[0], contents, with_crds)


def keys_to_data(request: Request, contents: Contents) -> list[ChartObject]:
    """Returns the Secrets that a chart with claims generates once and then looks up, and that Helm would delete.

    A database that found its claim again would not open with a new password.
    """
    secrets = [item for item in contents.steady if item.key.startswith(SECRET_KEY) and not item.is_hook]
    unsteady = [item for item in secrets if not (item.is_kept or contents.has_steady_text(item))]
    if not (unsteady and any(has_claims(item.written) for item in contents.first.objects)):
        return []
    if (answers := answers_for(request.chart, (as_if_live(item.body) for item in secrets), request.values)) is None:
        return []
    (again,) = render(replace(request, answers=replace(answers, makes_up_every_kind=False)))
    if isinstance(again, HelmFailed):
        # The chart has read a value, and could not use it.
        return unsteady
    looked_up = {item.key for item in again.objects if holds_a_live_value(item.text)}
    return [item for item in unsteady if item.key in looked_up]


def _contents(request: Request, other: Request) -> Contents:
    first, second = render(request, replace(other, chart=probe_of(other.chart, 2)))
    first = _unless_failed(first)
    if isinstance(second, HelmFailed):
        # A later revision may need what only a lookup finds.
        (second,) = render(replace(other, chart=probe_of(other.chart, 1)))
    return Contents(first, _unless_failed(second))


def _unless_failed(result: Rendering | HelmFailed) -> Rendering:
    if isinstance(result, HelmFailed):
        raise HelmFailed(str(result))
    return result


def _deletable_crds(contents: Contents) -> dict[str, list[str]]:
    """Maps each template to the names of its CRDs that Helm would delete.

    A CRD with a generated value is left out, since Terraform would apply other text than the release expects.
    """
    names: dict[str, list[str]] = {}
    for item in contents.crds():
        if not (item.is_kept or item.is_in_a_list) and contents.has_steady_text(item):
            names.setdefault(item.source, []).append(item.key.removeprefix(CRD_KEY))
    return names
