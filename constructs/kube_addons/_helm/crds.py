"""Takes the CRDs out of a chart. Helm never upgrades those in ``crds/``, and deletes those in ``templates/``."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.values import Value

from .._apply.apply import EVERY_FIELD
from .._apply.body import APPLIED, revision_of
from .._apply.deletion import deleting
from .._apply.helpers import manifest
from .._apply.owner import Owner
from .._apply.resource import CRD_SCHEMAS, ESTABLISHED
from .._objects.identity import CLUSTER_WIDE, CRD_KEY
from .._objects.removal import REMOVAL_ANNOTATION, RemovalPolicy
from .._options.tokens import STAND_IN
from .._terraform.expressions import (
    EACH_KEY,
    EACH_VALUE,
    Expr,
    For,
    Operand,
    choose,
    fn,
    literal,
    matches,
    string,
    variable,
)
from .._terraform.specs import Block, Dependencies
from .._terraform.templates import condition, template
from .documents import annotated, documents_of, from_head
from .release import Release
from .rendering import KEEP, KEEP_ANNOTATION, OBJECT, keys_of, manifest_of, objects_in, render

CRDS = "crds"
"""The id of the resource that applies them."""
_DOCUMENT, _KEY, _TEXT = variable("document"), variable("key"), variable("text")
# A controller puts the real CA in the place of this one, and an apply must not undo that.
_PLACEHOLDER = r"""/\n *caBundle: +(?:[A-Za-z0-9+/=]{1,16}|"[A-Za-z0-9+/=]{0,16}"|'[A-Za-z0-9+/=]{0,16}') *(?m:$)/"""
_CA = r"caBundle\W+[A-Za-z0-9+/=]{100,}"
_WAY_OUT = "Or pass manage_crds=False, and apply the CRDs with Manifests."


@dataclass(frozen=True)
class ChartCrds:
    keys: Expr
    resources: Sequence[Block]
    others: Expr | None = None
    """By key, the text of each object in ``crds/`` that is no CRD."""


def apply_crds(
    owner: Owner,
    release: Release,
    rendering: Expr,
    layers: Sequence[Value],
    switches: Sequence[str],
    *,
    left_to_helm: Expr,
    after: Dependencies,
) -> ChartCrds:
    """``layers`` has the switches on. ``left_to_helm`` lists the keys of what the release holds all the same."""
    rendering = render(owner, "chart_with_crds", release, layers) if switches else rendering
    files = owner.local("chart_crd_files", documents_of(fn.join("\n---\n", fn.coalesce(rendering.attr("crds"), []))))
    documents = fn.concat(files, documents_of(manifest_of(rendering))) if switches else files
    key, alike = _DOCUMENT.attr("key"), variable("alike")
    ours = For(_DOCUMENT, in_=documents, where=fn.startswith(key, CRD_KEY) & ~fn.contains(left_to_helm, key))
    # Of two with one name, the first counts.
    by_key = For(_KEY, alike, in_=ours.to_groups(key, _DOCUMENT.attr("body")))
    texts = owner.local("chart_crds", by_key.to_map(_KEY, fn.replace(alike.at(0), _PLACEHOLDER, "")))
    conditions = [
        _all_are_read(owner, files),
        _need_no_late_value(owner, texts),
        *([_switch_works(owner, texts, switches), _no_generated_ca(owner, release, layers, texts)] if switches else []),
    ]
    if owner.enabled:
        name, deletes = f"{release.namespace}/{release.name}", owner.removal is RemovalPolicy.DESTROY
        conditions.append(owner.inventory.crds.add_chart(name, owner.inner_path, texts, deletes=deletes))
    check = owner.declare("crds_check", TerraformData(lifecycle={"precondition": conditions}))
    others = For(_DOCUMENT, in_=files, where=~fn.startswith(key, CRD_KEY) & key.differs_from(""))
    first = For(_KEY, alike, in_=others.to_groups(key, _DOCUMENT.attr("body"))).to_map(_KEY, alike.at(0))
    return ChartCrds(fn.keys(texts), _declare(owner, texts, [check, *after]), first)


def make_others(owner: Owner, release: Release, texts: Expr, after: Dependencies) -> Block:
    """As Helm does, this makes each such object once, and never updates or deletes it."""
    head = variable("head")
    is_placed = matches(CLUSTER_WIDE, EACH_KEY) | from_head(
        EACH_VALUE, head, head.attr("metadata.namespace").differs_from(None), False
    )
    arguments = replace(
        manifest(EACH_VALUE, f"kube-addons/{owner.name}"),
        for_each=owner.local("chart_crd_folder", texts),
        override_namespace=choose(is_placed, None, release.namespace),
        ignore_fields=list(map(template, EVERY_FIELD)),
        lifecycle={"ignore_changes": ["yaml_body", "field_manager"]},
    )
    return owner.declare_helper("crds_folder", arguments, after)


def has_every_crd(owner: Owner, release: Release, layers: Sequence[Value], known: Expr) -> Condition:
    """``layers`` has the real values and the switches on. ``known`` has the keys that the plan's rendering gave."""
    rendering = variable("it")
    count = release.count_if_late(owner)
    renderings = render(owner, "chart_with_crds_as_released", release, layers, count=count, at_plan=False)
    objects = fn.flatten(For(rendering, in_=renderings).to_list(objects_in(manifest_of(rendering), literal(""))))
    missed = owner.local(
        "missed_crds", fn.setsubtract(keys_of(objects, fn.startswith(OBJECT.attr("key"), CRD_KEY)), known)
    )
    return condition(
        fn.length(missed).equals(0),
        *(f"A value of {owner.inner_path} that comes from a resource turns on ", fn.join(", ", missed)),
        ", but CRDs are read at plan time. Pass a plain value or a variable.",
    )


def _declare(owner: Owner, texts: Expr, checks: Dependencies) -> list[Block]:
    """One instance for each CRD, by its name."""
    guard, key = owner.inventory.crds, string(CRD_KEY, EACH_KEY)
    chosen = For(_KEY, _TEXT, in_=texts).to_map(fn.trimprefix(_KEY, CRD_KEY), fn.lookup(guard.declared, _KEY, _TEXT))
    by_name, head = owner.local("chart_crds_by_name", chosen), variable("head")
    # A release that is taken over may hold the CRD. Its first upgrade would delete it, but for the first annotation.
    annotations = fn.zipmap([KEEP_ANNOTATION, revision_of(EACH_VALUE)], [KEEP, APPLIED])
    own_policy = from_head(EACH_VALUE, head, head.attr("metadata.annotations").at(REMOVAL_ANNOTATION), "")
    is_retained = literal(True)
    if owner.removal is RemovalPolicy.DESTROY:
        is_retained = fn.contains(guard.shared, key) | own_policy.equals(RemovalPolicy.RETAIN.value)
    applier = replace(
        manifest(annotated(EACH_VALUE, annotations), f"kube-addons/{owner.name}"),
        for_each=by_name,
        sensitive_fields=[template("metadata"), template("spec")],
        ignore_fields=list(map(template, CRD_SCHEMAS)),
        # A CRD that is kept waits by itself: it is safe when tainted, and reading it twice would be slow.
        wait_for=ESTABLISHED if owner.removal is RemovalPolicy.RETAIN else None,
        lifecycle={"ignore_changes": ["field_manager"]},
    )
    provider, after = owner.cluster.provider("kubectl"), [*owner.start, *checks]
    applied = owner.declare(
        CRDS, deleting(applier, "crds", owner.removal, unless=is_retained), provider=provider, depends_on=after
    )
    if owner.removal is RemovalPolicy.RETAIN:
        return [applied]
    bare: Operand = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": EACH_KEY},
    }
    wait = replace(
        manifest(fn.jsonencode(bare), "kube-addons"), for_each=fn.toset(fn.keys(by_name)), wait_for=ESTABLISHED
    )
    return [applied, owner.declare_helper("crds_watch", wait, [applied])]


def _all_are_read(owner: Owner, files: Expr) -> Condition:
    unread = owner.local("chart_has_unread_crds", fn.contains(files.splat("key"), ""))
    return condition(
        ~unread, f"A file in the crds folder of {owner.inner_path}'s chart is broken or a List. {_WAY_OUT}"
    )


def _need_no_late_value(owner: Owner, texts: Expr) -> Condition:
    keys = owner.local(
        "chart_late_crds", For(_KEY, _TEXT, in_=texts, where=fn.strcontains(_TEXT, STAND_IN)).to_list(_KEY)
    )
    return condition(
        fn.length(keys).equals(0),
        fn.join(", ", keys),
        f" needs a value of {owner.inner_path} that comes from a resource, but CRDs are read at plan time. ",
        f"Pass a plain value or a variable. {_WAY_OUT}",
    )


def _switch_works(owner: Owner, texts: Expr, switches: Sequence[str]) -> Condition:
    problem = (
        f"The crd_switch of {owner.inner_path}, {', '.join(switches)}, turns no CRD on or off. Check its spelling."
    )
    return condition(owner.local("chart_has_crds", fn.length(texts).above(0)), problem)


def _no_generated_ca(owner: Owner, release: Release, layers: Sequence[Value], texts: Expr) -> Condition:
    """A chart whose CRDs hold a CA is rendered again. If the CA is another one then, so is the release's."""
    found = For(_KEY, _TEXT, in_=texts).to_map(_KEY, fn.regexall(_CA, _TEXT))
    bundles, bundle, again = owner.local("chart_crd_cas", found), variable("bundle"), variable("again")
    renderings = render(
        owner, "chart_again", release, layers, count=fn.min(1, fn.length(fn.flatten(fn.values(bundles))))
    )
    text = fn.join(
        "",
        For(again, in_=renderings).to_list(
            fn.join("", fn.concat([manifest_of(again)], fn.coalesce(again.attr("crds"), [])))
        ),
    )
    differs = fn.anytrue(For(bundle, in_=_TEXT).to_list(~fn.strcontains(text, bundle)))
    keys = owner.local("chart_crds_with_generated_ca", For(_KEY, _TEXT, in_=bundles, where=differs).to_list(_KEY))
    return condition(
        fn.length(keys).equals(0),
        *(f"The chart of {owner.inner_path} generates a CA for ", fn.join(", ", keys), ", and the release would get "),
        "another one. Give the chart a certificate through its values. Or drop crd_switch, so that Helm makes both, ",
        f"and have the values annotate the CRDs with {KEEP_ANNOTATION}: {KEEP}, or pass removal=RemovalPolicy.DESTROY.",
    )
