"""Keeps the CRDs of charts from undoing or deleting those that others hold.

Only a plan knows which CRDs a chart has. So their addresses come from the release, and a CRD that two add-ons declare
may have two resources.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.kubectl import Manifest
from kube_addons_providers.values import Value

from ..._objects.identity import CRD_KEY
from ..._terraform.blocks import Blocks
from ..._terraform.expressions import (
    EACH_KEY,
    EACH_VALUE,
    SELF,
    Expr,
    For,
    choose,
    fn,
    literal,
    only_when,
    string,
    variable,
)
from ..._terraform.memory import remembered
from ..._terraform.specs import Block
from ..._terraform.templates import condition, template
from ..resource import ObjectResource

_KEY, _TEXT = variable("key"), variable("text")


@dataclass(frozen=True)
class _Chart:
    release: str
    path: str
    texts: Expr
    """This maps the key of each of the chart's CRDs to its YAML."""
    deletes: bool


class CrdGuard:
    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._charts: list[_Chart] = []
        self._holders: Block | None = None
        self.of_charts = blocks.local("crds_of_charts", [])
        """The keys of the CRDs of every chart."""
        self.declared = blocks.local("declared_crds", {})
        """This maps the key of each CRD of a manifest to its YAML. A chart with that CRD applies this text too."""
        self.shared = blocks.local("shared_crds", [])
        """This lists the keys of the CRDs that have more than one resource. Those CRDs are always kept."""

    def add_chart(self, release: str, path: str, texts: Expr, *, deletes: bool) -> Condition:
        """Registers a chart's CRDs, and returns a condition that no earlier chart has another text for one of them."""
        own = For(_KEY, _TEXT, in_=texts, where=~fn.contains(fn.keys(self.declared), _KEY))
        clashes = [own.to_list(_clash(other)) for other in self._charts]
        self._charts.append(_Chart(release, path, texts, deletes))
        if deletes:
            self.expect_deletion()
        found = self._blocks.local(f"crd_clashes_{len(self._charts)}", fn.compact(fn.flatten(clashes)))
        return condition(
            fn.length(found).equals(0),
            *(f"The chart of {path} has another text of ", fn.join(", ", found), ". Each would overwrite the other. "),
            "Declare the text that you want with Manifests, which then wins, or pass manage_crds=False to one of them.",
        )

    def expect_deletion(self) -> None:
        """Turns on the check of ``_pin_holders``. Call it for each CRD or chart under the policy DESTROY."""
        self._holders = self._holders or self._blocks.declare("crd_holders", TerraformData())

    def write(self, resources: Sequence[ObjectResource]) -> None:
        blocks, crds = self._blocks, [item for item in resources if item.key.startswith(CRD_KEY)]
        if self._charts:
            # A text that holds a Terraform value may wait for the very release that would read it.
            fixed = {item.key: body for item in crds if isinstance(body := _body_of(item), Expr)}
            # Like a document of a chart, each starts with a line break.
            blocks.local("declared_crds", {template(key): string("\n", body) for key, body in fixed.items()})
            blocks.local("crds_of_charts", fn.flatten([fn.keys(chart.texts) for chart in self._charts]))
            every = For(_KEY, in_=fn.concat(self.of_charts, [item.key for item in crds])).to_groups(_KEY, _KEY)
            alike = variable("alike")
            blocks.local("shared_crds", For(_KEY, alike, in_=every, where=fn.length(alike).above(1)).to_list(_KEY))
        if self._holders is not None:
            self._holders.arguments = self._pin_holders([item.key for item in crds if not item.is_retained])

    def _pin_holders(self, of_manifests: Sequence[str]) -> TerraformData:
        """Stops a plan that moves a CRD to another chart or manifest, since Terraform would delete it on the way."""
        holders = [(literal(of_manifests), "a manifest")]
        holders += [(fn.keys(chart.texts), f"the release {chart.release}") for chart in self._charts if chart.deletes]
        alone = ~fn.contains(self.shared, _KEY)
        by_key = fn.merge(*(For(_KEY, in_=keys, where=alone).to_map(_KEY, literal(name)) for keys, name in holders))
        stays = condition(
            SELF.attr("input").equals(EACH_VALUE),
            *(EACH_KEY, " would go from ", SELF.attr("input"), " to ", EACH_VALUE, ", and be deleted on the way, "),
            "with every object of its kind. Deploy once with RemovalPolicy.RETAIN on the add-on that has it now.",
        )
        return remembered(EACH_VALUE, for_each=by_key, only_if=[stays])


def _body_of(resource: ObjectResource) -> Value:
    """Returns the resource's ``yaml_body``. For a CRD with no token, that refers to a variable with its text."""
    return cast(Manifest, resource.applier.arguments).yaml_body


def _clash(other: _Chart) -> Expr:
    """Returns a phrase for the error if the other chart has another ``spec`` for this CRD, and else an empty string.

    Decoding YAML is slow, so only a CRD that both charts have is decoded.
    """
    ours, theirs = (fn.try_(fn.yamldecode(text).attr("spec"), None) for text in (_TEXT, other.texts.at(_KEY)))
    differs = only_when(fn.contains(fn.keys(other.texts), _KEY), ours.differs_from(theirs), False)
    return choose(differs, string(_KEY, f" than that of {other.path}"), "")
