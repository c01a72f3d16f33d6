"""The one reader of manifests and Helm values: YAML or JSON in, plain data out, within fixed limits."""

import base64
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import yaml

from ..._options.errors import ConfigError
from .scalars import Scalar, resolve_plain, whole_if_possible

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 100
MAX_ALIASED_VALUES = 1_000_000

TOO_DEEP = f"nesting is past the limit of {MAX_DEPTH} levels"
_TOO_LARGE = f"is past the limit of {MAX_BYTES // 2**20} MB; split it"
_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES = {"int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),)}
_NO_BREAK_SPACE = "a no-break space follows a ':'; type a plain space"
_HINTS = {
    r"(?m)^ *\t": "indent with spaces, not tabs",
    "(?m)^```": "remove the Markdown fence",
    ":\xa0": _NO_BREAK_SPACE,
}
_MERGE = object()


@dataclass(frozen=True)
class Document:
    value: Any
    origin: str
    """File and line, for error messages."""


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} {_TOO_LARGE}.")
    return decode(content, str(path))


def decode(content: bytes, name: str) -> str:
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{name}:{line}: this is not {error.encoding.upper()}; save the file as UTF-8.") from None


def read_documents(text: str, name: str, *, last_key_wins: bool = False) -> list[Document]:
    """Every document that is not empty. Messages quote no value, since a file may hold a Secret.

    A key that stands twice is a mistake, unless ``last_key_wins`` reads it as Helm does.
    """
    if len(text) > MAX_BYTES:
        raise ConfigError(f"{name} {_TOO_LARGE}.")
    # Files joined with `cat` keep their byte order marks, next to the document markers.
    text = re.sub(r"(?m)^\ufeff(?=---|#|apiVersion:|kind:)|(?<=---\n)\ufeff", "", text.removeprefix("\ufeff"))
    documents = _read_json(text, name) if text.lstrip().startswith(("{", "[")) else None
    if documents is None:
        documents = _read_yaml(text, name, last_key_wins)
    return [document for document in documents if document.value is not None]


def _read_json(text: str, name: str) -> list[Document] | None:
    """JSON has forms that YAML parsers refuse: surrogate pairs, and values back to back."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError("left for the YAML reader, which knows the line")
        return mapping

    decoder = json.JSONDecoder(
        object_pairs_hook=unique,
        parse_float=lambda digits: whole_if_possible(float(digits)),
        parse_constant=str,
    )
    documents, position, counted, line = [], 0, 0, 1
    content = re.compile(r"\S")
    while start := content.search(text, position):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, position = decoder.raw_decode(text, start.start())
            too_deep = _depth(value) > MAX_DEPTH
        except RecursionError:
            too_deep = True
        except ValueError:
            return None
        if too_deep:
            raise ConfigError(f"{name}:{line}: {TOO_DEEP}.")
        documents.append(Document(value, f"{name}:{line}"))
    return documents


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _read_yaml(text: str, name: str, last_key_wins: bool) -> list[Document]:
    try:
        return list(_Composer(yaml.parse(text, yaml.CSafeLoader), name, last_key_wins).documents())
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        if "nesting depth" in str(error.problem):
            # The scanner looks ahead of the events, and can meet its own limit first.
            raise ConfigError(f"{name}:{line}: {TOO_DEEP}.") from None
        context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
        raise ConfigError(f"{name}:{line}: broken YAML: {error.problem}{context}{_hint(text, line)}.") from None
    except (yaml.reader.ReaderError, UnicodeEncodeError):
        found = re.search("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]", text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        raise ConfigError(f"{name}:{line}: YAML allows no control characters; remove or escape it.") from None


def _hint(text: str, line: int) -> str:
    nearby = "\n".join(text.split("\n", line)[max(line - 2, 0) : line])
    return next((f"; {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, nearby)), "")


@dataclass(slots=True)
class _Node:
    """A value with what it would cost once every alias in it is expanded."""

    value: Any
    count: int = 1
    size: int = 0
    height: int = 0


class _Composer:
    """Builds data from parser events, so that a limit stops the parser before the damage is done."""

    def __init__(self, events: Iterator[yaml.Event], name: str, last_key_wins: bool) -> None:
        self._events, self._last_key_wins = events, last_key_wins
        self._name = name
        self._anchors: dict[str, _Node] = {}
        self._aliased = _Node(None, count=0)

    def documents(self) -> Iterator[Document]:
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                yield Document(self._node(event, 0).value, self._origin(event))

    def _origin(self, event: yaml.Event) -> str:
        return f"{self._name}:{event.start_mark.line + 1 if event.start_mark else 1}"

    def _refuse(self, event: yaml.Event, cause: str) -> NoReturn:
        raise ConfigError(f"{self._origin(event)}: {cause}.")

    def _node(self, event: Any, depth: int) -> _Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(self._scalar(event), size=len(event.value))
        elif depth >= MAX_DEPTH:
            self._refuse(event, TOO_DEEP)
        else:
            node = self._collection(isinstance(event, yaml.MappingStartEvent), depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _alias(self, event: yaml.AliasEvent, depth: int) -> _Node:
        node = self._anchors.get(event.anchor or "")
        if node is None:
            self._refuse(event, "an alias has no finished anchor before it; quote text that starts with '*'")
        self._aliased.count += node.count
        self._aliased.size += node.size
        if self._aliased.count > MAX_ALIASED_VALUES or self._aliased.size > MAX_BYTES:
            limit = f"{MAX_ALIASED_VALUES:,} values or {MAX_BYTES // 2**20} MB"
            self._refuse(event, f"aliases expand past the limit of {limit}")
        if depth + node.height > MAX_DEPTH:
            self._refuse(event, TOO_DEEP)
        return node

    def _scalar(self, event: yaml.ScalarEvent) -> Scalar:
        tag = (event.tag or "").removeprefix(_TAG)
        if tag == "binary":
            try:
                return base64.b64decode(event.value).decode()
            except ValueError:
                self._refuse(event, "!!binary does not hold UTF-8 text; put base64 in a plain string")
        if tag not in _TAGGED_TYPES and (tag or event.style):
            if tag not in ("", "!", "str", "timestamp"):
                self._refuse(event, "Kubernetes has no YAML tags; quote text that starts with '!'")
            return event.value
        if ":\xa0" in event.value:
            self._refuse(event, f"{_NO_BREAK_SPACE}, or quote the text")
        value = resolve_plain(event.value)
        if tag and type(value) not in _TAGGED_TYPES[tag]:
            self._refuse(event, f"the value is no !!{tag}")
        if isinstance(value, float) and not math.isfinite(value):
            self._refuse(event, "Kubernetes has no infinity or NaN; quote the value")
        return value

    def _collection(self, is_mapping: bool, depth: int) -> _Node:
        node = _Node({} if is_mapping else [], height=1)
        written: set[object] = set()
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            child = self._node(event, depth)
            if is_mapping:
                node.size += child.size
                key = self._key(event, child.value, written)
                child = self._node(next(self._events), depth)
                node.value.update(self._merged(event, child.value) if key is _MERGE else {key: child.value})
            else:
                node.value.append(child.value)
            node.count += child.count
            node.size += child.size
            node.height = max(node.height, child.height + 1)
        return node

    def _key(self, event: Any, value: object, written: set[object]) -> object:
        if value == "<<" and not getattr(event, "style", None):
            return _MERGE
        if value is None or isinstance(value, dict | list):
            self._refuse(event, "a key is empty or not text; is this a template that was never rendered?")
        key = value if isinstance(value, str) else json.dumps(value)
        if key in written and not self._last_key_wins:
            self._refuse(event, f"the key {key!r} appears twice; remove one, or put '---' between two objects")
        written.add(key)
        return key

    def _merged(self, event: yaml.Event, value: Any) -> dict[str, Any]:
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            self._refuse(event, "'<<' takes a mapping or a list of mappings")
        return {key: item for source in reversed(sources) for key, item in source.items()}
