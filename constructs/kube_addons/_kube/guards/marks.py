"""Stops a plan or a destroy that meets the objects of another state, as when the kubeconfig names the wrong cluster.

Each object gets two annotations. The first is the same for all. The key of the second belongs to this state alone.
On a refresh the provider lists which of the fields that it applied are still there. With neither annotation, someone
has made the object again by hand. With only the first, another state has deployed it.
"""

from kube_addons_providers.elements import Element

from ..._terraform.expressions import SELF, Expr, For, choose, fn, string, variable
from ..._terraform.memory import NOW, is_new, remembered
from ..._terraform.site import Site, address_of, reference
from ..._terraform.templates import condition

MANAGED = "kube-addons/managed"
_STATE = "kube-addons/state-"


def mark_of(fact: Expr) -> Expr:
    """The key of the object's second annotation."""
    return string(_STATE, fact.attr("mark"))


class Marks:
    def __init__(self, site: Site, cluster_path: str) -> None:
        self._site, self._cluster_path = site, cluster_path
        self._manifests: list[Element] = []
        self._guard = site.declare("cluster", remembered(NOW))

    def add(self, manifests: Element) -> None:
        self._manifests.append(manifests)

    def write(self) -> None:
        # One object that is known to be foreign is enough, though those that are to be made are unknown.
        is_foreign = self._site.local("is_foreign", fn.anytrue([_any_foreign(item) for item in self._manifests]))
        problem = (
            f"{self._cluster_path} holds objects of this stack that another Terraform state deployed, so it is "
            "probably the wrong cluster. Check the kubeconfig, its context, and the backend."
        )
        way_out = string(" To take them over on purpose, apply once with -replace=", address_of(self._guard), ".")
        is_right = condition(is_new(SELF.attr("input")) | ~is_foreign, problem, way_out)
        self._guard.arguments = remembered(NOW, only_if=[is_right])
        # A destroy skips conditions, but still fails on an error in an expression. `tobool` prints what it is given.
        must_stop = ~is_new(reference(self._guard).attr("input")) & is_foreign
        self._site.local("stop_destroy", fn.tobool(choose(must_stop, problem, "false")))


def _any_foreign(manifests: Element) -> Expr:
    manifest = variable("manifest")
    # This is a list of field names and digests, and the provider marks it as sensitive.
    fields = fn.nonsensitive(manifest.attr("live_manifest_incluster"))
    is_foreign = fn.strcontains(fields, f".annotations.{MANAGED}=") & ~fn.strcontains(fields, f".annotations.{_STATE}")
    return fn.anytrue(For(manifest, in_=reference(manifests)).to_list(is_foreign))
