"""Turns YAML documents into Kubernetes objects, and refuses those that are none."""

from collections.abc import Iterable, Iterator, Mapping

from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .identity import object_key
from .objects import Object
from .yaml.reader import Document


def objects_of(documents: Iterable[Document]) -> list[Object]:
    origins: dict[str, str] = {}
    objects = []
    for document in documents:
        for item in without_lists(document):
            check_identity(item)
            key = object_key(item.value)
            if key in origins:
                raise ConfigError(f"{item.origin}: {key} is already defined at {origins[key]}; remove one.")
            origins[key] = item.origin
            objects.append(dict(item.value))
    return objects


def without_lists(document: Document) -> Iterator[Document]:
    value = document.value
    if isinstance(value, Mapping) and str(value.get("kind")).endswith("List") and "items" in value:
        checks.instance(f"{document.origin}: items", value["items"] or [], list, tuple)
        for index, item in enumerate(value["items"] or []):
            yield from without_lists(Document(item, f"{document.origin} items[{index}]"))
    else:
        yield document


def check_identity(document: Document) -> None:
    value = document.value
    if not isinstance(value, Mapping):
        raise ConfigError(f"{document.origin}: this is a {type(value).__name__}, not a Kubernetes object.")
    if str(value.get("apiVersion")).startswith("kustomize.config.k8s.io/"):
        raise ConfigError(f"{document.origin}: this is input for kustomize; pass what `kustomize build` prints.")
    metadata = value["metadata"] if isinstance(value.get("metadata"), Mapping) else {}
    for field_name in ("labels", "annotations"):
        if not is_token(mapping := metadata.get(field_name) or {}):
            checks.instance(f"{document.origin}: metadata.{field_name}", mapping, Mapping)
    identity = {
        "apiVersion": value.get("apiVersion"),
        "kind": value.get("kind"),
        "metadata.name": metadata.get("name"),
        "metadata.namespace": "default" if metadata.get("namespace") in (None, "") else metadata["namespace"],
    }
    for name, part in identity.items():
        if part is None or part == "":
            raise ConfigError(f"{document.origin}: the object has no {name}; add it.")
        if not isinstance(part, str):
            raise ConfigError(f"{document.origin}: {name} reads as a {type(part).__name__}; put it in quotes.")
        pattern = r"(?:[^/\s]+/)?[^/\s]+" if name == "apiVersion" else r"[^/%\s](?:[^/%\n]*[^/%\s])?"
        checks.matches(f"{document.origin}: {name}", part, pattern, "no '/', '%' or space at either end")
