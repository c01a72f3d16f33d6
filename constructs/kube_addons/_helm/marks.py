"""Marks objects as Helm's before the release, where Terraform has to touch them too.

- The add-on makes the release's namespace, which the chart may template as well. Helm adopts it only with these marks.
- An aggregated ClusterRole comes back while an uninstall deletes its parts. Its helper deletes it again afterwards.
"""

from dataclasses import replace

from .._apply.helpers import manifest
from .._apply.owner import Owner
from .._objects.identity import NAMESPACE_KEY
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, fn
from .._terraform.specs import Block, Dependencies
from .keys import kind_in, name_in
from .release import Release
from .rendering import OBJECT, versions_of

COMES_BACK = OBJECT.attr("is_aggregated") & ~OBJECT.attr("is_kept") & ~OBJECT.attr("is_hook")


def mark_as_helms(owner: Owner, release: Release, objects: Expr, after: Dependencies) -> Block:
    key = NAMESPACE_KEY + release.namespace
    is_marked = COMES_BACK | OBJECT.attr("key").equals(key) if key in owner.objects else COMES_BACK
    names = ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name"]
    metadata = {
        "name": name_in(EACH_KEY),
        "labels": fn.zipmap(["app.kubernetes.io/managed-by"], ["Helm"]),
        "annotations": fn.zipmap(names, [release.namespace, release.name]),
    }
    body = fn.jsonencode({"apiVersion": EACH_VALUE, "kind": kind_in(EACH_KEY), "metadata": metadata})
    arguments = replace(
        manifest(body, "kube-addons/marks"), for_each=versions_of(objects, is_marked), apply_only=EACH_KEY.equals(key)
    )
    return owner.declare_helper("marks", arguments, after)
