"""Compares what Argo CD would do with a chart to what Helm does, and refuses a difference that is not safe.

Argo CD renders each sync as a first install in which ``lookup`` finds nothing. It runs the hooks of an install and of
an upgrade at each sync, and those of an uninstall when the Application goes.
"""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from .._objects.applications import SYNC_OPTIONS
from .._objects.charts.copies import probe_of
from .._objects.charts.files import files_of_copy, path_of_source, unpacked
from .._objects.charts.lookups import answers_for, as_if_live, live_value
from .._objects.charts.objects import HOOK_ANNOTATION, ChartObject
from .._objects.charts.template import HelmFailed, Rendering, Request, render
from .._objects.identity import is_cluster_wide
from .._objects.objects import Object, annotations_of, field_at
from .._objects.yaml.writer import to_yaml
from .._options.errors import ConfigError
from .._options.mappings import present
from .._options.tokens import STAND_IN

Path = tuple[str, ...]

_ARGO_HOOK = "argocd.argoproj.io/hook"
_AT_AN_UNINSTALL = {"pre-delete", "post-delete", "PreDelete", "PostDelete"}
_AT_AN_UPGRADE = {"pre-upgrade", "post-upgrade"}
_AT_EACH_SYNC = {"pre-install", "post-install", *_AT_AN_UPGRADE}
_POD_ANNOTATIONS = ("spec", "template", "metadata", "annotations")
_CA = ("clientConfig", "caBundle")
_NO_HOOKS = "--no-hooks"


@dataclass(frozen=True)
class Left:
    """What Argo CD is to leave as it is."""

    ignore_differences: Sequence[Object] = ()
    described: Sequence[str] = ()
    """A line for each such field. The line of a checksum changes with the data that it stands for."""


def fields_to_leave(request: Request, argo_values: Mapping[str, Any]) -> Left:
    """It is a ConfigError if Argo CD cannot run the chart safely."""
    comparison = _Comparison(request, argo_values)
    if problems := list(comparison.problems()):
        raise ConfigError(
            "Argo CD would not run its chart as Helm does.\n"
            + "".join(f"  - {problem}\n" for problem in dict.fromkeys(problems))
            + "Deploy such values first, and then hand it over. Or leave the add-on with Terraform, or give it to Flux."
        )
    left = {item: paths for item in comparison.argos.values() if (paths := comparison.left_paths(item))}
    described = [
        f"{'.'.join(path)} of {item.key}"
        + f" for the data {comparison.digest_of_kept}" * (path[:-1] == _POD_ANNOTATIONS)
        for item, paths in left.items()
        for path in paths
    ]
    return Left([_ignoring(item, paths) for item, paths in left.items()], described)


class _Comparison:
    def __init__(self, request: Request, argo_values: Mapping[str, Any]) -> None:
        self._skips_hooks = _NO_HOOKS in request.flags
        flags = tuple(flag for flag in request.flags if flag != _NO_HOOKS)
        request = self._request = replace(request, values=(to_yaml(argo_values), *request.values), flags=flags)
        self._argo, self._again = map(_rendered, render(request, request))
        self._upgrade = replace(request, chart=probe_of(request.chart, 2), flags=(*request.flags, "--is-upgrade"))
        answers = answers_for(request.chart, (as_if_live(item.body) for item in self._argo.objects), request.values)
        (upgraded,) = render(replace(self._upgrade, answers=answers))
        # A chart may fail on purpose where it finds an object, such as one of an older version.
        if answers and isinstance(upgraded, HelmFailed) and "execution error" in str(upgraded):
            (upgraded,) = render(replace(self._upgrade, answers=replace(answers, makes_up_every_kind=False)))
        self._helm = _rendered(upgraded)
        self.argos, self._helms = _held(self._argo), _held(self._helm)

    def problems(self) -> Iterator[str]:
        for key, item in (self._helms | self.argos).items():
            if unsafe := self._differences(key, self._helms) - set(self.left_paths(item)):
                yield self._problem(item, self._cause(key, unsafe))
            if item.is_kept and "Prune=false" not in annotations_of(item.written).get(SYNC_OPTIONS, "Prune=false"):
                yield f"{key} is kept, but would be pruned. Have the values add Prune=false to its {SYNC_OPTIONS}."
        for item in self._argo.objects:
            yield from [self._problem(item, cause)] if (cause := self._cause_in_hook(item)) else []
        for item in self._helm.objects:
            if _phases(item) & _AT_AN_UPGRADE and not (self._skips_hooks or _twins(item, self._argo)):
                yield self._problem(item, "is a hook that only an upgrade renders, so Argo CD would never run it")

    def left_paths(self, item: ChartObject) -> list[Path]:
        """Returns the fields that Argo CD is to leave as they are, since the chart has ``lookup`` do the same."""
        if item.key not in self.argos or item.key not in self._helms or STAND_IN in item.key:
            return []
        paths = sorted(self._differences(item.key, self._helms))
        # A checksum of such a Secret would restart the Pods whenever Argo CD rendered the chart again.
        checksums = [path for path in paths if path[:-1] == _POD_ANNOTATIONS and "checksum" in path[-1]]
        webhooks = enumerate(self._helms[item.key].written.get("webhooks") or ())
        cas = [("webhooks", str(n), *_CA) for n, webhook in webhooks if field_at(webhook, *_CA) in self._kept_values]
        return [*_kept_by_lookup(self._helms[item.key]), *cas, *(checksums if self._kept_values else ())]

    def _differences(self, key: str, others: Mapping[str, ChartObject]) -> set[Path]:
        argos, other = (side[key].written if key in side else None for side in (self.argos, others))
        return set(_differences(argos, other))

    @cached_property
    def digest_of_kept(self) -> str:
        """A digest of the data of each object that has a kept value. No secret of the user's is in it."""
        kept = [
            [item.written.get(name) for name in ("data", "stringData")]
            for item in self._helms.values()
            if _kept_by_lookup(item)
        ]
        return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()[:10]

    @cached_property
    def _kept_values(self) -> list[str]:
        return [field_at(item.written, *path) for item in self._helms.values() for path in _kept_by_lookup(item)]

    def _cause(self, key: str, paths: set[Path]) -> str:
        def differs_in(rendering: Rendering | HelmFailed) -> bool:
            return isinstance(rendering, Rendering) and bool(paths & self._differences(key, _held(rendering)))

        field = f" at {'.'.join(min(paths))}" * any(paths)
        if differs_in(self._again):
            return f"has a generated value{field}, which Argo CD would generate anew"
        if differs_in(render(self._upgrade)[0]):
            return f"differs{field} between an install and an upgrade, and Argo CD always renders an install"
        return f"depends{field} on what `lookup` finds, and under Argo CD that finds nothing"

    def _cause_in_hook(self, item: ChartObject) -> str:
        phases = _phases(item)
        if phases & _AT_AN_UNINSTALL:
            return "is a hook of an uninstall, which Argo CD would run against the live release when it lets go"
        # A chart that gives a hook Argo CD's own annotation is written for Argo CD.
        if not phases & _AT_EACH_SYNC or _ARGO_HOOK in annotations_of(item.written):
            return ""
        if self._skips_hooks:
            return "is a hook, and Argo CD has nothing like disable_webhooks"
        twins = [twin for twin in _twins(item, self._helm) if _phases(twin) & _AT_AN_UPGRADE]
        if not twins or any(map(_kept_by_lookup, twins)):
            return "is a hook that Helm makes once, and Argo CD would make it anew at each sync"
        return ""

    def _problem(self, item: ChartObject, cause: str) -> str:
        files = unpacked(files_of_copy(self._request.chart))
        text = files[path_of_source(files, item.source)].decode(errors="replace")
        inner = "".join(f"{name}." for name in re.findall(r"/charts/([^/]+)", item.source))
        tests = " ".join(re.findall(r"\{\{-?\s*(?:else )?if .*?\}\}", text))
        values = list(dict.fromkeys(inner + name for name in re.findall(r"\.Values\.([.\w]*\w)", tests)))
        advice = f"See whether one of these values ends that: {', '.join(values[:6])}." if values else ""
        return f"{item.key} {cause}. {advice or f'No value is a switch in {item.source}.'}"


def _rendered(result: Rendering | HelmFailed) -> Rendering:
    if isinstance(result, HelmFailed):
        raise ConfigError(
            f"synth cannot tell what Argo CD would do with its chart, which fails as an upgrade: {result}"
        )
    return result


def _held(rendering: Rendering) -> dict[str, ChartObject]:
    return {item.key: item for item in rendering.objects if not item.is_hook}


def _phases(item: ChartObject) -> set[str]:
    annotations = annotations_of(item.written)
    return {
        word.strip() for name in (HOOK_ANNOTATION, _ARGO_HOOK) for word in str(annotations.get(name, "")).split(",")
    }


def _twins(hook: ChartObject, rendering: Rendering) -> Sequence[ChartObject]:
    """Returns the same hook in another rendering. Its name often holds the revision, so its file has to tell."""
    alike = [
        item for item in rendering.objects if item.is_hook and (item.source, item.kind) == (hook.source, hook.kind)
    ]
    return [item for item in alike if item.key == hook.key] or alike


def _kept_by_lookup(item: ChartObject) -> list[Path]:
    data = item.written.get("data") if item.kind in ("core/ConfigMap", "core/Secret") else None
    return [("data", key) for key, value in (data or {}).items() if value == live_value(item.written["kind"], key)]


def _differences(first: Any, second: Any, path: Path = ()) -> list[Path]:
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        first, second = ({str(index): item for index, item in enumerate(side)} for side in (first, second))
    if isinstance(first, Mapping) and isinstance(second, Mapping):
        return [
            found
            for key in {**first, **second}
            for found in _differences(first.get(key), second.get(key), (*path, key))
        ]
    return [] if first == second else [path]


def _ignoring(item: ChartObject, paths: Sequence[Path]) -> Object:
    pointers = ["".join(f"/{step.replace('~', '~0').replace('/', '~1')}" for step in path) for path in paths]
    return present(
        group=item.written["apiVersion"].rpartition("/")[0] or None,
        kind=item.written["kind"],
        name=item.written["metadata"]["name"],
        namespace=None if is_cluster_wide(item.key) else field_at(item.body, "metadata", "namespace"),
        jsonPointers=pointers,
    )
