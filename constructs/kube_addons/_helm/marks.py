"""Marks objects as Helm's before the release, where Terraform has to touch them too.

- The add-on makes the release's namespace, which the chart may template as well. Helm adopts it only with these marks.
- An aggregated ClusterRole comes back while an uninstall deletes its parts. Its helper deletes it again afterwards.
"""

from dataclasses import replace

from .._apply.helpers import manifest
from .._apply.owner import Owner
from .._charts.release import Release
from .._objects.charts.contents import Contents
from .._objects.charts.objects import ChartObject
from .._objects.identity import NAMESPACE_KEY, RBAC_GROUP
from .._objects.objects import field_at
from .._terraform.expressions import EACH_KEY, EACH_VALUE, fn
from .._terraform.specs import Block, Dependencies
from .keys import kind_in, name_in


def is_aggregated(item: ChartObject) -> bool:
    selectors = field_at(item.written, "aggregationRule", "clusterRoleSelectors")
    return item.kind == f"{RBAC_GROUP}/ClusterRole" and selectors is not None


def comes_back(item: ChartObject) -> bool:
    return is_aggregated(item) and not (item.is_kept or item.is_hook)


def mark_as_helms(owner: Owner, release: Release, contents: Contents, after: Dependencies) -> list[Block]:
    namespace = NAMESPACE_KEY + release.namespace
    marked = {
        key: item.written["apiVersion"]
        for key, item in contents.held.items()
        if comes_back(item) or (key == namespace and key in owner.objects)
    }
    if not marked:
        if owner.orphans and not owner.enabled:
            owner.forget("kubectl_manifest", "marks")
        return []
    names = ["meta.helm.sh/release-namespace", "meta.helm.sh/release-name"]
    metadata = {
        "name": name_in(EACH_KEY),
        "labels": fn.zipmap(["app.kubernetes.io/managed-by"], ["Helm"]),
        "annotations": fn.zipmap(names, [release.namespace, release.name]),
    }
    body = fn.jsonencode({"apiVersion": EACH_VALUE, "kind": kind_in(EACH_KEY), "metadata": metadata})
    arguments = replace(
        manifest(body, "kube-addons/marks"),
        for_each=owner.data("marked", marked),
        apply_only=EACH_KEY.equals(namespace),
    )
    return [owner.declare_helper("marks", arguments, after)]
