"""The ``helm_release`` itself."""

from collections.abc import Sequence
from typing import cast

from kube_addons_providers.elements import for_cdktf
from kube_addons_providers.framework import Token
from kube_addons_providers.helm import Release as ReleaseResource
from kube_addons_providers.values import Value

from .._apply.owner import Owner
from .._terraform.expressions import SELF, Expr, For, choose, fn, literal, variable
from .._terraform.specs import Block, Dependencies
from .._terraform.templates import LONGEST_DIFF, Template, template
from .files import dependencies_of
from .history import History
from .options import release_flags
from .release import Release
from .rendering import identity_of
from .survey import tell_of_release
from .values import Layer

_REFUSED = "a release that this state did not make"


def declare_release(
    owner: Owner,
    release: Release,
    layers: Sequence[Layer],
    history: History,
    *,
    after: Dependencies,
    wait: Expr,
    skip_crds: bool,
) -> Block:
    tell_of_release(owner, release.chart, release.name, release.options, layers)
    flags = release_flags(release.options) | ({"skip_crds": True} if skip_crds else {})
    # Without reset_values, Helm keeps the old values of a release that is given none.
    for name, flag in {"wait": wait, "reset_values": ~release.flag(owner, "reuse_values")}.items():
        flags[name] = cast(bool, Token.as_any(for_cdktf(flag)))
    if flags["dependency_update"] and release.chart.at_synth and not any(dependencies_of(release.chart.files).values()):
        # Synth has put them all in the chart.
        flags["dependency_update"] = False
    provider = owner.cluster.provider("helm")
    resource = owner.add(
        ReleaseResource,
        "release",
        provider=provider,
        depends_on=[*owner.start, *after],
        **identity_of(owner, release),
        values=[_hidden_if_long(owner, layer) for layer in layers],
        description=history.description,
        take_ownership=release.take_over or None,
        # Stops the provider copying the values, sensitive or not, into `metadata`, which plans print.
        set_wo_revision=1,
        **flags,
    )
    if with_tokens := [owner.hold(layer) for layer in layers if layer.has_token]:
        resource.more["metadata"] = _null_as_sensitive_as(fn.join("", with_tokens))
    _guard_creation(owner, release, resource, history)
    # The provider leaves a failed install out of the state. An import has it upgraded with every flag.
    once = For(variable("once"), in_=[0], where=history.is_unfinished_install).to_list(release.id)
    owner.adopt(resource, template(release.id), provider, for_each=fn.toset(once))
    return resource


def _guard_creation(owner: Owner, release: Release, resource: Block, history: History) -> None:
    """Terraform ignores both arguments once the state has the release, so they count only for one that it lacks.

    Nothing reads the username of a chart that is on disk. It lets the plan say what Helm would only say in the apply.
    """
    resource.more["upgrade_install"] = literal(release.take_over) | history.was_deployed | history.is_unread
    resource.more["lifecycle.ignore_changes"] = ["upgrade_install", "repository_username"]
    if release.take_over:
        return
    resource.more["repository_username"] = choose(history.is_foreign, _REFUSED, None)
    is_own = history.is_own(SELF.attr("repository_username").differs_from(_REFUSED))
    resource.more["lifecycle.postcondition"] = [is_own]


def _null_as_sensitive_as(text: Expr) -> Expr:
    """Plans print ``metadata``, and in it the chart's notes, which may repeat a value.

    The provider refuses anything but null there. A null can be sensitive all the same, and a conditional is if either
    of its sides is.
    """
    return choose(literal(True), None, choose(text.equals(""), None, None))


def _hidden_if_long(owner: Owner, layer: Template) -> Value:
    return fn.sensitive(owner.hold(layer)) if len(layer.to_json()) > LONGEST_DIFF else layer
