"""Declares the ``helm_release`` itself."""

from collections.abc import Mapping, Sequence
from typing import cast

from kube_addons_providers.elements import for_cdktf
from kube_addons_providers.framework import Token
from kube_addons_providers.helm import Release as ReleaseResource
from kube_addons_providers.values import Value, to_json

from .._apply.owner import Owner
from .._charts.archive import ChartFile
from .._charts.options import release_flags
from .._charts.release import Release
from .._charts.values import Layer
from .._options.errors import ConfigError
from .._terraform.blocks import Argument
from .._terraform.expressions import SELF, Expr, For, choose, fn, literal, variable
from .._terraform.model import Draft
from .._terraform.specs import Block, Dependencies
from .._terraform.templates import LONGEST_DIFF, Template, optional_template, template
from .history import History

_REFUSED = "a release that this state did not make"
# By each argument that changes what the release holds, the option that sets it.
_RENDERED_ARGUMENTS = {
    **dict.fromkeys(("values", "set", "set_list", "set_sensitive", "set_wo", "postrender"), "values"),
    **dict.fromkeys(("chart", "repository"), "chart"),
    "version": "version",
    "name": "release_name",
    "namespace": "namespace",
}


class _AsRendered(list[tuple[str, Block, Mapping[str, Argument]]]):
    """The add-on's path, the block and the first arguments of each release of a cluster."""

    def finish(self, draft: Draft) -> None:
        """Refuses an override that synth has not rendered, since no guard would see what it changes."""
        for path, block, first in self:
            for name, option in _RENDERED_ARGUMENTS.items() if block.own else ():
                if (block.override_of(name) or None) != (to_json(first.get(name)) or None):
                    raise ConfigError(
                        f"{path}: the {name} of its release is overridden, but synth has rendered the chart without "
                        f"that. Drop the override, and use the add-on's {option}=."
                    )


def declare_release(
    owner: Owner,
    release: Release,
    chart: ChartFile,
    layers: Sequence[Layer],
    history: History,
    *,
    after: Dependencies,
    may_wait: bool,
    skip_crds: bool,
) -> Block:
    flags = (
        release_flags(release.options)
        | ({"skip_crds": True} if skip_crds else {})
        | ({} if may_wait else {"wait": False})
    )
    # Without reset_values, Helm keeps the old values of a release that is given none.
    flags["reset_values"] = cast(bool, Token.as_any(for_cdktf(~release.flag(owner, "reuse_values"))))
    if not chart.needs_dependency_update(release.options):
        flags["dependency_update"] = False
    provider = owner.cluster.provider("helm")
    as_rendered: dict[str, Argument] = {
        "name": template(release.name),
        "namespace": template(release.namespace),
        "chart": template(chart.path),
        "version": optional_template(chart.version),
        "values": [_hidden_if_long(owner, layer) for layer in layers],
    }
    resource = owner.add(
        ReleaseResource,
        "release",
        provider=provider,
        depends_on=[*owner.start, *after],
        **as_rendered,
        description=history.description,
        take_ownership=release.take_over or None,
        **flags,
    )
    if owner.enabled:
        owner.inventory.parts.of(_AsRendered).append((owner.path, resource, as_rendered))
    # This stops the provider from copying the values, sensitive or not, into `metadata`, which plans print.
    resource.more["set_wo_revision"] = 1
    if release.settings:
        resource.more["set"] = release.settings
    if with_tokens := [owner.hold(layer) for layer in layers if layer.has_token]:
        resource.more["metadata"] = _null_as_sensitive_as(fn.join("", with_tokens))
    _guard_creation(release, resource, history)
    # The provider leaves a failed install out of the state. After an import, it upgrades that with every flag.
    once = For(variable("once"), in_=[0], where=history.is_unfinished_install).to_list(release.id)
    owner.adopt(resource, template(release.id), provider, for_each=fn.toset(once))
    return resource


def _guard_creation(release: Release, resource: Block, history: History) -> None:
    """Stops a plan that would install over someone else's release.

    Terraform ignores both arguments once the state has the release, so they count only for a new one. The provider has
    no use for the username of a chart on disk, so that can carry the verdict to the postcondition.
    """
    resource.more["upgrade_install"] = literal(release.take_over) | history.was_deployed | history.is_unread
    resource.more["lifecycle.ignore_changes"] = ["upgrade_install", "repository_username"]
    if release.take_over:
        return
    resource.more["repository_username"] = choose(history.is_foreign, _REFUSED, None)
    is_own = history.is_own(SELF.attr("repository_username").differs_from(_REFUSED))
    resource.more["lifecycle.postcondition"] = [is_own]


def _null_as_sensitive_as(text: Expr) -> Expr:
    """Returns a value that hides ``metadata`` if the text is sensitive. The chart's notes in it may repeat a value.

    The provider refuses anything but null there. A null can be sensitive all the same, and a conditional is sensitive
    if either of its sides is.
    """
    return choose(literal(True), None, choose(text.equals(""), None, None))


def _hidden_if_long(owner: Owner, layer: Template) -> Value:
    return fn.sensitive(owner.hold(layer)) if len(layer.to_json()) > LONGEST_DIFF else layer
