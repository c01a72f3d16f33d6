"""Collects what an add-on's objects give to a cluster and need of it. The order of add-ons follows from that."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from .._objects.identity import CRD_KEY, object_key
from .._objects.objects import Object, annotations_of, field_at

INGRESS_CLASS, STORAGE_CLASS = "networking.k8s.io/IngressClass", "storage.k8s.io/StorageClass"
_DEFAULT = "(default)"


@dataclass
class Kinds:
    defined: dict[str, str] = field(default_factory=dict)
    """This maps the ``group/Kind`` that each of the add-on's CRDs defines to the key of that CRD."""
    used: set[str] = field(default_factory=set)
    """The ``group/Kind`` of each object that the add-on applies or commits."""
    used_by_chart: set[str] = field(default_factory=set)
    """The same for the objects of its chart."""
    classes: set[str] = field(default_factory=set)
    """The ingress and storage classes that it has."""
    wanted_classes: set[str] = field(default_factory=set)

    def note(self, objects: Iterable[Object], *, of_a_chart: bool = False) -> None:
        for item in objects:
            key = object_key(item)
            (self.used_by_chart if of_a_chart else self.used).add("/".join(key.split("/")[:2]))
            if key.startswith(CRD_KEY):
                self.defined[f"{field_at(item, 'spec', 'group')}/{field_at(item, 'spec', 'names', 'kind')}"] = key
            else:
                self.classes.update(classes_of(item))
                self.wanted_classes.update(classes_wanted_by(item))


def classes_of(item: Object) -> Iterator[str]:
    """Yields the class that the object is, and its kind's default if it is that too."""
    if (key := object_key(item)).startswith((f"{INGRESS_CLASS}/", f"{STORAGE_CLASS}/")):
        yield key
        if any(name.endswith("/is-default-class") and value == "true" for name, value in annotations_of(item).items()):
            yield f"{key.rpartition('/')[0]}/{_DEFAULT}"


def classes_wanted_by(item: Object) -> Iterator[str]:
    """Kubernetes gives the default class to an object only as it is made, so that class has to be there first."""
    if (item["kind"], item["apiVersion"].partition("/")[0]) == ("Ingress", "networking.k8s.io"):
        yield f"{INGRESS_CLASS}/{field_at(item, 'spec', 'ingressClassName') or _DEFAULT}"
    for claim in [item] if item["kind"] == "PersistentVolumeClaim" else _claim_templates(item.get("spec")):
        yield f"{STORAGE_CLASS}/{field_at(claim, 'spec', 'storageClassName') or _DEFAULT}"


def has_claims(item: Object) -> bool:
    return any(name.startswith(STORAGE_CLASS) for name in classes_wanted_by(item))


def _claim_templates(value: object) -> Iterator[object]:
    """A StatefulSet has these, and so have the custom resources of many operators."""
    for name, item in value.items() if isinstance(value, Mapping) else ():
        if name in ("volumeClaimTemplate", "volumeClaimTemplates"):
            yield from item if isinstance(item, list | tuple) else [item]
        else:
            yield from _claim_templates(item)
