"""Which objects of a source are wanted."""

from collections.abc import Sequence
from dataclasses import dataclass

from .identity import CRD_KEY, NAMESPACE_KEY, object_key
from .objects import Object

COMPONENT_LABEL = "app.kubernetes.io/component"


@dataclass(frozen=True)
class Selection:
    """A source that has none of the wanted objects is an error."""

    only_crds: bool = False
    components: Sequence[str] = ()
    without_namespaces: bool = False

    def accepts(self, kube_object: Object) -> bool:
        key = object_key(kube_object)
        return (
            (key.startswith(CRD_KEY) or not self.only_crds)
            and not (self.without_namespaces and key.startswith(NAMESPACE_KEY))
            and (not self.components or component_of(kube_object) in self.components)
        )

    def lacks(self, component: str) -> str:
        wanted = "CustomResourceDefinition" if self.only_crds else "Kubernetes object"
        return f"holds no {wanted}" + (f" labelled {COMPONENT_LABEL}={component}." if component else ".")


def component_of(kube_object: Object) -> object:
    return (kube_object["metadata"].get("labels") or {}).get(COMPONENT_LABEL)
