"""Writes data as YAML that Kubernetes reads back unchanged, with tokens left for Terraform to encode.

The text is made here and not by ``yamlencode`` because data loses ``None``, large integers and
decomposed Unicode on its way through CDKTF and Terraform. ASCII text loses nothing.
"""

import math
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from ..._options.errors import ConfigError
from ..._options.tokens import STRING_TOKEN, is_token
from ..._options.write_only import WriteOnly
from ..._terraform.expressions import Expr, fn
from ..._terraform.templates import Template, template
from .reader import MAX_DEPTH, TOO_DEEP
from .scalars import resolve_plain

Hold = Callable[[object], Expr]
"""Makes an operand of a template or token, as ``Blocks.hold`` does."""

_PLAIN = re.compile(r"[A-Za-z/-][ -~]*")
_BLOCK = re.compile(r"[!-~][ -~\n]*(?<!\n\n)")
_SLOT = re.compile(r'"\$\{TfToken\[slot\.(\d+)\]\}"|' + STRING_TOKEN.pattern, re.ASCII)
# No encoding has surrogates. The rest are refused, or turned into a space, by the kubectl provider's converter.
_UNWRITABLE = re.compile("[\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Computed:
    """A manifest value that Terraform derives from text that holds a token."""

    derive: Callable[..., Expr]
    text: object
    """Or a token of another type, or a WriteOnly."""
    more: Sequence[str] = ()
    """Further texts that it is derived from."""


def to_yaml(value: object, *, on_one_line: Collection[str] = ()) -> str:
    """YAML for data that holds no token. ``on_one_line`` names the top-level fields to write in flow style."""
    return _Writer(on_one_line).dump(value)


def to_yaml_template(value: object, hold: Hold) -> Template:
    """A Terraform template that evaluates to the YAML of ``value``."""
    writer = _Writer()
    text = writer.dump(value)
    pieces: list[str | Expr] = []
    position = 0
    for match in _SLOT.finditer(text):
        if match[1] is None:
            # This token is inside a quoted string, so its value gets escapes and no quotes of its own.
            encoded = fn.jsonencode(fn.tostring(hold(template(match[0]))))
            expression = fn.trimsuffix(fn.trimprefix(encoded, '"'), '"')
        elif isinstance(slot := writer.slots[int(match[1])], Expr):
            expression = fn.jsonencode(slot)
        elif isinstance(slot, Computed):
            source = template(slot.text) if isinstance(slot.text, str) else slot.text
            expression = fn.jsonencode(slot.derive(hold(source), *(hold(template(text)) for text in slot.more)))
        else:
            expression = fn.jsonencode(hold(slot))
        pieces += [text[position : match.start()], expression]
        position = match.end()
    return template(*pieces, text[position:])


def holds_token(value: object) -> bool:
    return any(True for _ in tokens_in(value))


def tokens_in(value: object) -> Iterator[object]:
    """Each token, or text with one, at any depth."""
    if isinstance(value, Computed):
        yield value.text
        yield from filter(is_token, value.more)
    elif isinstance(value, WriteOnly):
        yield value.value
    elif is_token(value):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for item in (*value, *value.values()) if isinstance(value, Mapping) else value:
            yield from tokens_in(item)


class _Writer:
    def __init__(self, on_one_line: Collection[str] = ()) -> None:
        self.slots: list[object] = []
        self._on_one_line = on_one_line
        self._events: list[yaml.Event] = []

    def dump(self, value: object) -> str:
        self._events = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
        self._add(value, ())
        self._events += [yaml.DocumentEndEvent(), yaml.StreamEndEvent()]
        return str(yaml.emit(self._events, Dumper=yaml.CSafeDumper, width=2**30))

    def _add(self, value: Any, path: tuple[object, ...]) -> None:
        if isinstance(value, str):
            self._string(value, path)
        elif isinstance(value.text if isinstance(value, Computed) else value, WriteOnly):
            raise ConfigError(
                f"{_name(path)} is a WriteOnly, which only a value of a Secret that Terraform applies, or of a "
                "chart, can be."
            )
        elif isinstance(value, Computed | Expr) or is_token(value):
            self.slots.append(value)
            self._scalar(f"${{TfToken[slot.{len(self.slots) - 1}]}}", '"')
        elif isinstance(value, Mapping | list | tuple):
            if len(path) >= MAX_DEPTH:
                raise ConfigError(f"{_name(path[:3])}: {TOO_DEEP}, or a value contains itself.")
            self._collection(value, path)
        elif value is None or isinstance(value, bool):
            self._scalar({None: "null", True: "true", False: "false"}[value], None)
        elif isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
            self._scalar(repr(value + 0), None)
        else:
            allowed = "strings, finite numbers, booleans, None, lists and dicts"
            raise ConfigError(f"{_name(path)} is of type {type(value).__name__}; use {allowed}.")

    def _collection(self, value: Any, path: tuple[object, ...]) -> None:
        is_flow = len(path) == 1 and path[0] in self._on_one_line
        if not isinstance(value, Mapping):
            self._events.append(yaml.SequenceStartEvent(None, None, True, flow_style=is_flow))
            for index, item in enumerate(value):
                self._add(item, (*path, index))
            self._events.append(yaml.SequenceEndEvent())
            return
        self._events.append(yaml.MappingStartEvent(None, None, True, flow_style=is_flow))
        for key in _sorted_keys(value, path):
            self._add(key, path)
            self._add(value[key], (*path, key))
        self._events.append(yaml.MappingEndEvent())

    def _string(self, value: str, path: tuple[object, ...]) -> None:
        if found := _UNWRITABLE.search(value):
            raise ConfigError(
                f"{_name(path)} holds U+{ord(found[0]):04X}, which cannot be applied; remove it or use base64."
            )
        self._events.append(_string_event(str.__str__(value)))

    def _scalar(self, text: str, style: str | None) -> None:
        self._events.append(yaml.ScalarEvent(None, None, (True, True), text, style=style))


# The clusters of a fleet repeat the same few hundred strings.
@lru_cache(maxsize=2048)
def _string_event(value: str) -> yaml.ScalarEvent:
    if "TfToken[" in value or is_token(value):
        style: str | None = '"'
    elif _PLAIN.fullmatch(value) and resolve_plain(value) is value:
        style = None
    else:
        style = "|" if "\n" in value and _BLOCK.fullmatch(value) else '"'
    return yaml.ScalarEvent(None, None, (True, True), value, style=style)


def _sorted_keys(mapping: Mapping[Any, Any], path: tuple[object, ...]) -> Iterator[str | Expr]:
    for key in mapping:
        if not isinstance(key, str | Expr):
            raise ConfigError(f"{_name(path)} has the key {key!r}; use strings as keys.")
    return iter(sorted(mapping, key=lambda key: key.code if isinstance(key, Expr) else key))


def _name(path: tuple[object, ...]) -> str:
    return ".".join(map(str, path)) or "the value"
