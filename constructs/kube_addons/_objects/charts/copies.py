"""Makes changed copies of a chart."""

import json
import re
import shutil
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from ..files.helm import helm
from .files import (
    IN_ANY_CHART,
    Files,
    dependencies_of,
    files_of_copy,
    files_of_folder,
    path_of_source,
    scratch_copy,
    sub_charts_in,
    unpacked,
)

NOTES = "kube-addons-notes.yaml"
"""The template of a probe that renders a chart's notes, which `helm template` does not print."""

# Helm renders the deepest template first, and all templates share one `.Release`.
_FIRST_TEMPLATE = f"templates/{'z/' * 24}revision.yaml"
_NOTES_TEMPLATE = b'notes: {{ include (print .Template.BasePath "/NOTES.txt") . | toJson }}'
_EACH_DOCUMENT = """
{{- range regexSplit "(?m)^---" (include (print .Template.BasePath %s) .) -1 }}
{{- $object := fromYaml . }}
{{- if not (and (eq (toString $object.kind) "%s") (has ($object.metadata).name (list %s))) }}
---
{{ . }}%s
{{- end }}
{{- end }}
"""
_KEEP = """
{{- else }}
{{- $annotations := set ($object.metadata.annotations | default dict) "helm.sh/resource-policy" "keep" }}
{{- $_ := set $object.metadata "annotations" $annotations }}
---
{{ toYaml $object }}"""


@cache
def probe_of(chart: Path, revision: int) -> Path:
    """Returns a copy that renders as that revision of a release, and that renders its notes as a document.

    `helm template` has no flag for either.
    """
    files = unpacked(files_of_copy(chart))
    notes = (path for path in files if re.fullmatch(rf"{IN_ANY_CHART}templates/NOTES\.txt", path))
    added = {path.replace("NOTES.txt", NOTES): _NOTES_TEMPLATE for path in notes}
    return scratch_copy({**files, **added, _FIRST_TEMPLATE: b'{{- $_ := set .Release "Revision" %d }}' % revision})


def without_crds(files: Files, names_by_source: Mapping[str, Collection[str]]) -> Files:
    """Returns a chart that lacks the CRDs of those names."""
    return _filtered(files, "CustomResourceDefinition", names_by_source, "")


def keeping_secrets(files: Files, names_by_source: Mapping[str, Collection[str]]) -> Files:
    """Returns a chart that marks the Secrets of those names as kept."""
    return _filtered(files, "Secret", names_by_source, _KEEP)


def _filtered(files: Files, kind: str, names_by_source: Mapping[str, Collection[str]], instead: str) -> Files:
    """Returns the chart with a filter in place of each of those templates, which renders ``instead`` for those objects.

    The template itself stays as a partial, since it may define others, or make further objects too.
    """
    result, names_by_path = dict(unpacked(files)), dict[str, set[str]]()
    for source, names in names_by_source.items():
        names_by_path.setdefault(path_of_source(result, source), set()).update(names)
    for path, names in names_by_path.items():
        partial = re.sub(r"[^/]+$", r"_kube-addons-\g<0>", path)
        # One template may get both filters.
        partial += ".again" * (partial in result)
        from_templates = re.sub(rf"^{IN_ANY_CHART}templates", "", partial)
        result[partial] = result[path]
        listed = " ".join(map(json.dumps, sorted(names)))
        result[path] = (_EACH_DOCUMENT % (json.dumps(from_templates), kind, listed, instead)).encode()
    return result


def without_schemas(files: Files) -> Files:
    """Returns the chart without the schema of its values, or that of any sub-chart."""
    schema = rf"{IN_ANY_CHART}values\.schema\.json"
    return {path: content for path, content in unpacked(files).items() if not re.fullmatch(schema, path)}


@cache
def with_dependencies(chart: Path) -> Path:
    """Returns the chart's folder, or a copy into which Helm has fetched the dependencies that the folder lacks."""
    files = files_of_copy(chart)
    if dependencies_of(files).keys() <= sub_charts_in(unpacked(files)).keys():
        return chart
    with TemporaryDirectory(prefix="kube-addons-") as folder:
        shutil.copytree(chart, folder, dirs_exist_ok=True)
        helm("dependency", "update", folder)
        return scratch_copy(files_of_folder(Path(folder)))
