"""Which objects of a source are wanted, for Python and for Terraform. One table of cases tests both."""

from collections.abc import Sequence
from dataclasses import dataclass

from .._terraform.expressions import Expr, fn
from .identity import CRD_KEY, NAMESPACE_KEY, STAGES, object_key
from .objects import Object

COMPONENT_LABEL = "app.kubernetes.io/component"


@dataclass(frozen=True)
class Selection:
    """A source that has none of the wanted objects is an error."""

    only_crds: bool = False
    components: Sequence[str] = ()
    without_namespaces: bool = False

    @property
    def stages(self) -> set[str]:
        """Those that a wanted object may be in."""
        return ({"crds"} if self.only_crds else set(STAGES)) - ({"namespaces"} if self.without_namespaces else set())

    def accepts(self, kube_object: Object) -> bool:
        key = object_key(kube_object)
        return (
            (key.startswith(CRD_KEY) or not self.only_crds)
            and not (self.without_namespaces and key.startswith(NAMESPACE_KEY))
            and (not self.components or component_of(kube_object) in self.components)
        )

    def accepts_in_terraform(self, document: Expr) -> Expr:
        """For a document of a download, whose key is empty if it is no object."""
        key = document.attr("key")
        accepted = key.differs_from("")
        if self.only_crds:
            accepted &= fn.startswith(key, CRD_KEY)
        if self.without_namespaces:
            accepted &= ~fn.startswith(key, NAMESPACE_KEY)
        if self.components:
            accepted &= fn.contains(self.components, document.attr("component"))
        return accepted

    def lacks(self, component: str) -> str:
        wanted = "CustomResourceDefinition" if self.only_crds else "Kubernetes object"
        return f"holds no {wanted}" + (f" labelled {COMPONENT_LABEL}={component}." if component else ".")


def component_of(kube_object: Object) -> object:
    return (kube_object["metadata"].get("labels") or {}).get(COMPONENT_LABEL)


def component_in_terraform(kube_object: Expr) -> Expr:
    return fn.try_(kube_object.attr("metadata.labels").at(COMPONENT_LABEL), "")
