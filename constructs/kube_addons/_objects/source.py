"""Where manifests come from."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NoReturn

from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import AnyText, Dicts
from .._options.tokens import STRING_TOKEN
from .documents import objects_of
from .objects import Object
from .yaml.reader import MAX_BYTES, Document, decode, read_documents, read_file

_SUFFIXES = (".yaml", ".yml", ".json")
_Headers = Annotated[Mapping[str, str], checks.keyed_by(r"[-\w]+", "a header's name such as 'Authorization'")]


class ManifestSource:
    """Where Kubernetes objects come from. Synth reads them, and downloads and locks the remote ones.

    Example::

        ManifestSource.text("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}")

    YAML is read as kubectl reads it, so ``0400`` is 256 and ``no`` is false. A file may have 64 MB and 100 levels of
    nesting, and its aliases may expand to 1,000,000 values or 64 MB. A duplicate object or key, a missing name, or a
    file with no object is a ``ConfigError``.
    """

    @staticmethod
    def file(path: str | os.PathLike[str]) -> "ManifestSource":
        """A YAML or JSON file, or a folder whose .yaml, .yml and .json files are read at any depth."""
        return FileSource(path)

    @staticmethod
    def text(yaml: str) -> "ManifestSource":
        """YAML or JSON text. A Terraform value inside a string resolves."""
        return TextSource(yaml)

    @staticmethod
    def objects(objects: Sequence[Mapping[str, Any]]) -> "ManifestSource":
        """Objects as dicts. Any value may be a Terraform value."""
        return ObjectsSource(objects)

    @staticmethod
    def url(url: str, *, sha256: str | None = None, headers: Mapping[str, str] | None = None) -> "ManifestSource":
        """A file to download from the ``url``, which must have the checksum ``sha256`` if you give one. The ``headers``
        go to that server or the mirror, and are kept nowhere.
        """
        return UrlSource(url, sha256, {} if headers is None else headers)

    @staticmethod
    def gcs(uri: str, *, sha256: str | None = None) -> "ManifestSource":
        """The same from a ``uri`` such as ``gs://bucket/object``, with ``GOOGLE_OAUTH_ACCESS_TOKEN`` if that is set."""
        return GcsSource(uri, sha256)


class LocalSource(ManifestSource, ABC):
    @abstractmethod
    def read(self) -> list[Object]:
        """The objects, each checked to have an identity of its own."""


@dataclass(frozen=True)
class FileSource(LocalSource):
    path: str | os.PathLike[str]

    def read(self) -> list[Object]:
        checks.known("ManifestSource.file", self.path, "the file is read at synth")
        files = _files(Path(self.path).expanduser())
        documents = [document for path in files for document in _read_as_kubectl(read_file(path), str(path))]
        return objects_of(documents) or _refuse_empty(self.path)

    def __repr__(self) -> str:
        return f"ManifestSource.file({self.path!r})"


@dataclass(frozen=True)
class TextSource(LocalSource):
    content: AnyText

    def read(self) -> list[Object]:
        if STRING_TOKEN.fullmatch(self.content.strip()):
            checks.known("ManifestSource.text", self.content, "the objects' names are read at synth")
        return objects_of(_read_as_kubectl(self.content, "text")) or _refuse_empty("the text")

    def __repr__(self) -> str:
        return "ManifestSource.text(...)"


@dataclass(frozen=True)
class ObjectsSource(LocalSource):
    content: Dicts = field(hash=False)

    def read(self) -> list[Object]:
        return objects_of(Document(item, f"objects[{index}]") for index, item in enumerate(self.content))

    def __repr__(self) -> str:
        return "ManifestSource.objects(...)"


@dataclass(frozen=True, repr=False)
class RemoteSource(ManifestSource):
    address: str
    sha256: Annotated[str, r"[0-9a-fA-F]{64}", "64 hexadecimal digits"] | None
    headers: _Headers = field(default_factory=dict, hash=False)


class UrlSource(RemoteSource):
    address: Annotated[str, checks.url_with("https", "http")]

    def __repr__(self) -> str:
        return "ManifestSource.url(...)"


class GcsSource(RemoteSource):
    address: Annotated[str, r"gs://[^/\s]+/\S+", "a URI such as gs://bucket/file.yaml"]

    def __repr__(self) -> str:
        return "ManifestSource.gcs(...)"


def objects_in(content: bytes, name: str) -> list[Object]:
    """The objects of a downloaded file."""
    text = decode(content, name)
    if re.match(r"\s*<(?!<)", text):
        raise ConfigError(f"{name} is an HTML page, not a manifest; use the raw file's address.")
    return objects_of(_read_as_kubectl(text, name)) or _refuse_empty(name)


def _refuse_empty(name: object) -> NoReturn:
    """An emptied file must not read as a wish to delete everything."""
    raise ConfigError(f"{name} holds no Kubernetes object; for none, pass ManifestSource.objects([]).")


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
