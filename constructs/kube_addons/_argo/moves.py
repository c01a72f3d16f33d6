"""Stops a plan in which Terraform would apply an object that the root Application has, and would prune."""

from kube_addons_providers.arguments import Condition

from .._apply.owner import Owner
from .._gitops.other_addons import none_also_in_git, of_other_addons
from .._helm.keys import key_from
from .._objects.removal import REMOVAL_ANNOTATION
from .._terraform.expressions import Expr, For, fn, variable


def none_in_git(owner: Owner, root: Expr) -> Condition:
    """The root's status lists what Git holds, and with ``requiresPruning`` what has left Git and was kept."""
    entry = variable("entry")
    group, namespace = (
        fn.try_(fn.coalesce(entry.attr(name)), none) for name, none in (("group", "core"), ("namespace", ""))
    )
    key = key_from(group, entry.attr("kind"), namespace, entry.attr("name"))
    entries = fn.try_(fn.coalesce(root.attr("status.resources")), [])
    in_git = For(entry, in_=entries, where=fn.try_(entry.attr("requiresPruning"), None).differs_from(True)).to_list(key)
    return none_also_in_git(
        owner,
        fn.sort(fn.setintersection(in_git, fn.keys(of_other_addons(owner, str)))),
        f"first deploy it annotated {REMOVAL_ANNOTATION}: retain, or in a file of your own with "
        "argocd.argoproj.io/sync-options: Prune=false. Then take it out of Git, and add it to the other add-on once "
        "Argo CD has synced that.",
    )
