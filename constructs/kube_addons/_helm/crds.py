"""Applies a chart's CRDs as ordinary objects. Helm never upgrades those in ``crds/``, and deletes templated ones."""

from collections.abc import Collection
from dataclasses import replace

from .._apply.apply import EVERY_FIELD, apply
from .._apply.helpers import manifest
from .._apply.names import joined
from .._apply.owner import Owner
from .._apply.resource import OF_A_CHART
from .._apply.sources import unless_handed_over
from .._charts.release import Release
from .._charts.rendering import GIVE_IT_AT_SYNTH, Rendered
from .._objects.charts.objects import KEEP, KEEP_ANNOTATION
from .._objects.identity import CRD_KEY, object_key
from .._objects.objects import annotated
from .._objects.yaml.writer import to_yaml
from .._options.errors import ConfigError
from .._terraform.expressions import EACH_VALUE, fn
from .._terraform.specs import Block, Dependencies
from .._terraform.templates import template

_HAND_OVER = "To hand them over, pass manage_crds=False with the version and the values that deployed them."


def apply_crds(
    owner: Owner, release: Release, rendered: Rendered, *, manage: bool, declared: Collection[str], after: Dependencies
) -> Dependencies:
    """Declares the CRDs that are taken out of the chart, or lets go of them.

    ``declared`` has the keys of the add-on's own objects. If one is a CRD of the chart too, its text wins.
    """
    if manage and owner.enabled and rendered.request:
        _refuse_unusable(release, rendered)
    # A release that is taken over may hold the CRD. Its first upgrade would delete it, but for this annotation.
    crds = [
        annotated(item.written, {KEEP_ANNOTATION: KEEP}) for key, item in rendered.crds.items() if key not in declared
    ]
    # Terraform may have applied a CRD that Helm is now to hold, as when the chart has begun to keep it.
    owner.inventory.left_alone.update(item.key for item in rendered.contents.steady if item.key.startswith(CRD_KEY))
    role = f"crds_of_{joined(release.namespace, release.name)}"
    crds = unless_handed_over(owner, role, crds, manage=manage, advice=_HAND_OVER)
    return apply(owner, OF_A_CHART, crds, after=after)


def _refuse_unusable(release: Release, rendered: Rendered) -> None:
    if problem := rendered.contents.first.problem_in_crd_folders:
        raise ConfigError(f"{problem} Or pass manage_crds=False, and apply the CRDs with Manifests.")
    if release.crd_switches and not rendered.crds:
        raise ConfigError(
            f"its crd_switch, {', '.join(release.crd_switches)}, turns no CRD on or off; check the spelling."
        )
    unsteady = [item.key for item in rendered.templated_crds if not rendered.with_crds.has_steady_text(item)]
    if unsteady and (rendered.values.has_placeholders or release.write_only):
        raise ConfigError(
            f"{', '.join(unsteady)} holds a value that the chart generates, or one that only Terraform knows, but CRDs "
            f"are read at synth. {GIVE_IT_AT_SYNTH} Or pass manage_crds=False, and apply the CRDs with Manifests."
        )
    if unsteady:
        raise ConfigError(
            f"its chart generates a value, such as a CA, for {', '.join(unsteady)}, and the release would get another "
            "one. Give the chart a certificate through its values. Or drop crd_switch, so that Helm makes both, and "
            f"have the values annotate the CRDs with {KEEP_ANNOTATION}: {KEEP}, or pass removal=RemovalPolicy.DESTROY."
        )


def make_others(owner: Owner, release: Release, rendered: Rendered, after: Dependencies) -> list[Block]:
    """Makes each object in ``crds/`` that is no CRD. As Helm does, this never updates or deletes one."""
    others = {
        object_key(item.written): {
            "text": to_yaml(item.written),
            "namespace": None if item.body is item.written else release.namespace,
        }
        for item in reversed(rendered.contents.first.crd_folders)
        if not item.key.startswith(CRD_KEY)
    }
    if not others:
        return []
    arguments = replace(
        manifest(EACH_VALUE.attr("text"), f"kube-addons/{owner.name}"),
        for_each=owner.data("crds_folder", others),
        override_namespace=fn.lookup(EACH_VALUE, "namespace", None),
        ignore_fields=list(map(template, EVERY_FIELD)),
        lifecycle={"ignore_changes": ["yaml_body", "field_manager"]},
    )
    return [owner.declare_helper("crds_folder", arguments, after)]
