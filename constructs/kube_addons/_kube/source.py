"""Where manifests come from."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import STRING_TOKEN, is_token
from .objects import Object, object_key
from .yaml.reader import MAX_BYTES, Document, read_documents, read_file

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True, repr=False)
class ManifestSource:
    """Kubernetes objects. Local ones are read at synth, remote ones by Terraform at plan time."""

    _kind: Literal["file", "text", "objects", "url", "gcs"]
    _content: Any = field(hash=False)
    _sha256: str | None = None

    @staticmethod
    def file(path: str | os.PathLike[str]) -> "ManifestSource":
        """A YAML or JSON file, or a folder whose .yaml, .yml and .json files are read at any depth."""
        return ManifestSource("file", path)

    @staticmethod
    def text(yaml: str) -> "ManifestSource":
        """YAML or JSON text. A token inside a value resolves."""
        return ManifestSource("text", yaml)

    @staticmethod
    def objects(objects: Sequence[Mapping[str, Any]]) -> "ManifestSource":
        """Objects as dicts. Any value may be a token."""
        return ManifestSource("objects", objects)

    @staticmethod
    def url(url: str, *, sha256: str | None = None) -> "ManifestSource":
        """A file that Terraform downloads, through the mirror if one is set."""
        return ManifestSource("url", url, sha256)

    @staticmethod
    def gcs(uri: str, *, sha256: str | None = None) -> "ManifestSource":
        """A ``gs://bucket/object`` that Terraform reads with the Google provider's credentials."""
        return ManifestSource("gcs", uri, sha256)

    def __repr__(self) -> str:
        return f"ManifestSource.{self._kind}({repr(self._content) if self._kind == 'file' else '...'})"


def is_remote(source: ManifestSource) -> bool:
    return source._kind in ("url", "gcs")


def read_objects(source: ManifestSource) -> list[Object]:
    """The objects of a local source, each checked to have an identity of its own."""
    origins: dict[str, str] = {}
    objects = []
    for document in _documents(source):
        for item in _without_lists(document):
            _check_identity(item)
            key = object_key(item.value)
            if key in origins:
                raise ConfigError(f"{item.origin}: {key} is already defined at {origins[key]}; remove one.")
            origins[key] = item.origin
            objects.append(dict(item.value))
    if not objects and source._kind != "objects":
        # An emptied file must not read as a wish to delete everything.
        name = source._content if source._kind == "file" else "the text"
        raise ConfigError(f"{name} holds no Kubernetes object; for none, pass ManifestSource.objects([]).")
    return objects


def _documents(source: ManifestSource) -> list[Document]:
    content = source._content
    if source._kind == "objects":
        checks.instance("ManifestSource.objects", content, list, tuple)
        return [Document(item, f"objects[{index}]") for index, item in enumerate(content)]
    if source._kind == "text":
        checks.instance("ManifestSource.text", content, str)
        if STRING_TOKEN.fullmatch(content.strip()):
            checks.known("ManifestSource.text", content, "the objects' names are read at synth")
        return _read_as_kubectl(content, "text")
    checks.instance("ManifestSource.file", content, str, os.PathLike)
    checks.known("ManifestSource.file", content, "the file is read at synth")
    checks.text("ManifestSource.file", os.fspath(content))
    files = _files(Path(content).expanduser())
    return [document for path in files for document in _read_as_kubectl(read_file(path), str(path))]


def _read_as_kubectl(text: str, name: str) -> list[Document]:
    """Unlike Helm, kubectl ends the last line, which a block scalar there then keeps."""
    return read_documents(text if text.endswith("\n") or len(text) >= MAX_BYTES else text + "\n", name)


def _files(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    try:
        children = sorted(path.iterdir())
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    for child in children:
        if not child.name.startswith(".") and (child.is_dir() or child.suffix.lower() in _SUFFIXES):
            yield from _files(child)


def _without_lists(document: Document) -> Iterator[Document]:
    value = document.value
    if isinstance(value, Mapping) and str(value.get("kind")).endswith("List") and "items" in value:
        checks.instance(f"{document.origin}: items", value["items"] or [], list, tuple)
        for index, item in enumerate(value["items"] or []):
            yield from _without_lists(Document(item, f"{document.origin} items[{index}]"))
    else:
        yield document


def _check_identity(document: Document) -> None:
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
