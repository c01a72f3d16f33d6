"""Stops a release whose real values make the chart hold other objects than synth has seen.

Only a release with a Terraform value among its values needs this. Terraform renders its chart once the value is known.
That is in the plan for a variable, and may be in the apply for a resource's attribute, still ahead of the release.
"""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Sequence
from functools import reduce

from kube_addons_providers.arguments import Condition
from kube_addons_providers.helm_template import DataTemplate

from ..._apply.deletion import CLAIM_RETENTION
from ..._apply.owner import Owner
from ..._charts.archive import ChartFile, changed_copy
from ..._charts.options import USUAL_APIS
from ..._charts.release import Release
from ..._charts.rendering import Rendered
from ..._charts.values import Layer, as_yaml
from ..._objects.charts.copies import without_schemas
from ..._objects.charts.objects import HOOK_ANNOTATION, KEEP_ANNOTATION, ChartObject
from ..._objects.objects import field_at
from ..._terraform.blocks import reference
from ..._terraform.expressions import Expr, For, choose, fn, let, string, unmarked, variable
from ..._terraform.templates import condition, template
from .leaks import has_right_types

# Synth's decisions about an object rest on these fields, and on its namespace and name.
_TRAITS = (
    ("kind",),
    *(("metadata", "annotations", name) for name in (KEEP_ANNOTATION, HOOK_ANNOTATION)),
    *(("spec", CLAIM_RETENTION, name) for name in ("whenDeleted", "whenScaled")),
)
_OBJECT, _TEXT, _ROW = map(variable, ("object", "text", "row"))


class LateRendering:
    def __init__(self, owner: Owner, release: Release, rendered: Rendered, layers: Sequence[Layer]) -> None:
        """``layers`` are the release's values, without the one that turns the CRDs off."""
        self._owner, self._release, self._rendered, self._layers = owner, release, rendered, layers
        self._rendering = self._render("chart", rendered.chart, with_crds=False)
        self.documents = owner.local("documents", _documents_of(self._rendering))
        """The YAML of each document that the release will have."""

    def conditions(self, *, manage_crds: bool) -> list[Condition]:
        owner = self._owner
        decoded = For(_TEXT, in_=self.documents).to_list(fn.try_(fn.yamldecode(_TEXT), None))
        is_list = fn.endswith(_ROW.attr("kind"), "List")
        items = fn.try_(let(_ROW, _OBJECT, fn.try_(fn.concat(_ROW.attr("items")), []), only_if=is_list), [_OBJECT])
        objects = owner.local(
            "objects", fn.flatten(For(_OBJECT, in_=decoded, where=fn.can(_OBJECT.attr("kind"))).to_list(items))
        )
        has_secret = fn.issensitive(fn.join("", list(map(owner.hold, self._layers))))
        return [
            self._has_same_objects(objects),
            *([self._has_same_crds()] if manage_crds else []),
            has_right_types(owner, objects, has_secret=has_secret),
        ]

    def _has_same_objects(self, objects: Expr) -> Condition:
        """Compares the two renderings with one row for each object. An unsteady name is left out on both sides."""
        owner, contents = self._owner, self._rendered.contents
        rows = sorted(_row(item, is_named=contents.has_steady_name(item)) for item in contents.first.objects)
        expected = owner.data("expected_rows", rows)
        traits = [fn.try_(reduce(Expr.at, path, _OBJECT), None) for path in _TRAITS]
        metadata = _OBJECT.attr("metadata")
        place = [
            fn.try_(metadata.attr("namespace"), None),
            fn.try_(metadata.attr("name"), metadata.attr("generateName"), None),
        ]
        named = fn.jsonencode(_ROW)
        each = For(_ROW, in_=For(_OBJECT, in_=objects).to_list([traits, place]))
        real = owner.local(
            "rows", fn.sort(each.to_list(choose(fn.contains(expected, named), named, fn.jsonencode([_ROW.at(0)]))))
        )
        differing = fn.setunion(fn.setsubtract(real, expected), fn.setsubtract(expected, real))
        # A name may hold a secret, so the message gives only the kinds.
        kinds = fn.distinct(For(_ROW, in_=differing).to_list(string(" ", fn.jsondecode(_ROW).at(0).at(0))))
        is_same = fn.join("\n", real).equals(fn.join("\n", expected))
        return self._condition(is_same, string("which objects its chart holds:", fn.join(",", kinds)))

    def _has_same_crds(self) -> Condition:
        owner, rendered = self._owner, self._rendered
        files = For(_TEXT, in_=fn.coalesce(self._rendering.attr("crds"), [])).to_list(_digest_of(_TEXT))
        is_same = fn.join("", fn.sort(files)).equals(
            fn.join("", owner.data("crd_files", _digests(rendered.contents.first.crd_files)))
        )
        if rendered.with_crds is not rendered.contents:
            documents = owner.local(
                "documents_with_crds",
                _documents_of(self._render("chart_with_crds", self._release.chart, with_crds=True)),
            )
            real = For(_TEXT, in_=documents).to_list(_digest_of(fn.replace(_TEXT, "/^# Source: .*/", "")))
            expected = owner.data("templated_crds", _digests(item.text for item in rendered.templated_crds))
            has_as_many = fn.length(documents).equals(rendered.with_crds.first.documents)
            is_same &= has_as_many & fn.length(fn.setsubtract(expected, real)).equals(0)
        return self._condition(is_same, "its chart's CRDs")

    def _condition(self, holds: Expr, what: str | Expr) -> Condition:
        return condition(
            holds,
            *(f"A value of {self._owner.inner_path} that only Terraform knows changes ", what, ". Synth has to know "),
            f"that value, which is among {', '.join(dict.fromkeys(self._rendered.values.late_paths))}. Pass it as a ",
            "plain value, or in a TerraformVariable that is not sensitive, and set its TF_VAR_<name> for the synth.",
        )

    def _render(self, id: str, chart: ChartFile, *, with_crds: bool) -> Expr:
        owner, release, options = self._owner, self._release, self._release.options
        if release.write_only:
            # The chart's schema would refuse the stand-in for a write-only value.
            chart = changed_copy(owner, chart, without_schemas(chart.files))
        switches = [as_yaml(layer, owner.hold) for layer in release.switched(with_crds)]
        arguments = DataTemplate(
            name=template(release.name),
            namespace=template(release.namespace),
            chart=template(chart.path),
            values=fn.sensitive(owner.local(f"{id}_values", [*self._layers, *switches])),
            set=release.settings or None,
            kube_version=template(release.kube_version),
            api_versions=[template(api) for api in (*USUAL_APIS, *options.api_versions)],
            skip_tests=True,
            disable_webhooks=options.disable_webhooks is True,
            dependency_update=chart.needs_dependency_update(options),
            # These results may repeat a secret, which `terraform show` would print. A sensitive null makes each so.
            manifest=fn.sensitive(None),
            manifests=fn.sensitive(None),
            notes=fn.sensitive(None),
        )
        return reference(owner.declare(id, arguments, provider=owner.cluster.provider("helm")))


def _documents_of(rendering: Expr) -> Expr:
    return fn.compact(fn.split("\n---\n", string("\n", unmarked(rendering.attr("manifest")))))


def _row(item: ChartObject, *, is_named: bool) -> str:
    traits = [field_at(item.written, *path) for path in _TRAITS]
    place = [field_at(item.written, "metadata", name) for name in ("namespace", "name")]
    return json.dumps([traits, place] if is_named else [traits], separators=(",", ":"), ensure_ascii=False)


def _digest_of(text: Expr) -> Expr:
    return fn.sha256(fn.trimspace(text))


def _digests(texts: Iterable[str]) -> list[str]:
    """Terraform normalizes the Unicode of each text that a provider gives it."""
    return sorted(hashlib.sha256(unicodedata.normalize("NFC", text.strip()).encode()).hexdigest() for text in texts)
