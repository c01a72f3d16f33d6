"""Takes the CRDs out of a chart. Helm never upgrades those in ``crds/``, and deletes those in ``templates/``."""

from collections.abc import Sequence
from dataclasses import replace

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData

from .._kube.addon_site import AddonSite
from .._kube.annotations import is_block_style, with_own_annotations
from .._kube.download.documents import documents_of
from .._kube.download.download import Download, by_identity
from .._kube.identity import CRD_KEY, identity_in_terraform
from .._kube.rewrite import rewritten
from .._options.tokens import STAND_IN
from .._terraform.expressions import Expr, For, fn, literal, only_when, string, variable
from .._terraform.templates import condition
from .rendering import KEEP, KEEP_ANNOTATION, manifest_of

_DOCUMENT = variable("document")
_WAY_OUT = "Or pass manage_crds=False, and apply the CRDs with Manifests."


def crds_of(site: AddonSite, rendering: Expr, switches: Sequence[str], *, left_to_helm: Expr) -> Download:
    """``rendering`` has the switches on. ``left_to_helm`` lists the keys of what the release holds all the same."""
    files = site.local("chart_crd_files", documents_of(fn.join("\n---\n", fn.coalesce(rendering.attr("crds"), []))))
    documents = fn.concat(files, documents_of(manifest_of(rendering))) if switches else files
    key = identity_in_terraform(_DOCUMENT.attr("key"))
    is_ours = fn.startswith(key, CRD_KEY) & ~fn.contains(left_to_helm, key)
    crds = site.local("chart_crds", For(_DOCUMENT, in_=documents, where=is_ours).to_list(_DOCUMENT))
    conditions = [_all_are_read(site, files), _need_no_late_value(site, crds), *_switch_works(site, crds, switches)]
    check = site.declare("install_check", TerraformData(lifecycle={"precondition": conditions}))
    download = by_identity(site, "install", crds, check, stages={"crds"}, annotations={})
    identity, body = variable("identity"), variable("body")
    return replace(download, bodies=For(identity, body, in_=download.bodies).to_map(identity, _kept(body)))


def _kept(body: Expr) -> Expr:
    """A release that is taken over may hold the CRD. Its first upgrade would delete it, but for this annotation."""
    by_rewriting = string("\n", rewritten(body, literal({string(KEEP_ANNOTATION).code: KEEP})))
    return only_when(~is_block_style(body), by_rewriting, with_own_annotations(body, {KEEP_ANNOTATION: KEEP}))


def _all_are_read(site: AddonSite, files: Expr) -> Condition:
    unread = site.local("chart_has_unread_crds", fn.contains(files.splat("key"), ""))
    return condition(~unread, f"A file in the crds folder of {site.inner_path}'s chart is broken or a List. {_WAY_OUT}")


def _need_no_late_value(site: AddonSite, crds: Expr) -> Condition:
    with_stand_in = For(_DOCUMENT, in_=crds, where=fn.strcontains(_DOCUMENT.attr("body"), STAND_IN))
    keys = site.local("chart_late_crds", with_stand_in.to_list(_DOCUMENT.attr("key")))
    return condition(
        fn.length(keys).equals(0),
        fn.join(", ", keys),
        f" needs a value of {site.inner_path} that comes from a resource, but CRDs are read at plan time. ",
        f"Pass a plain value or a variable. {_WAY_OUT}",
    )


def _switch_works(site: AddonSite, crds: Expr, switches: Sequence[str]) -> list[Condition]:
    problem = f"The crd_switch of {site.inner_path}, {', '.join(switches)}, turns no CRD on or off. Check its spelling."
    return [condition(site.local("chart_has_crds", fn.length(crds).above(0)), problem)] if switches else []
