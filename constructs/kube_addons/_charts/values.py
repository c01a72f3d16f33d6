"""Reads Helm values in every form that an add-on takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from .._objects.yaml.reader import read_documents, read_file
from .._objects.yaml.writer import Hold, holds_token, to_yaml_template
from .._options import checks
from .._options.errors import ConfigError
from .._options.mappings import merged
from .._options.tokens import STRING_TOKEN, is_token
from .._terraform.templates import Template, template

ValuesLayer = Mapping[str, Any] | str | Path
Values = Annotated[ValuesLayer | Sequence[ValuesLayer], checks.later]


def read_layers(values: Values | None) -> list[object]:
    """Returns the layers that Helm merges. Each is a mapping, or a token for a mapping or for its YAML."""
    if values is None:
        return []
    if isinstance(values, list | tuple):
        checks.known("values", values, "its layers are read at synth")
        return [layer for item in values for layer in read_layers(item)]
    if isinstance(values, str) and STRING_TOKEN.fullmatch(values):
        return [values]
    if not isinstance(values, str | Path):
        if not is_token(values):
            checks.instance("values", values, Mapping, str, Path)
        return [values]
    documents = (
        read_documents(values, "values") if isinstance(values, str) else read_documents(read_file(values), str(values))
    )
    for document in documents:
        if not isinstance(document.value, dict):
            raise ConfigError(f"{document.origin}: Helm values are a mapping; to name a file, pass a pathlib.Path.")
    return [document.value for document in documents]


def with_tokens_apart(layer: object) -> list[object]:
    """Splits a layer into one with all that is plain, and one for each value that holds a token.

    A plan hides the whole of a layer that holds a sensitive or unknown value, so such a layer should be small.
    """
    if not isinstance(layer, Mapping) or is_token(layer) or not holds_token(layer):
        return [layer]
    plain: dict[object, object] = {}
    apart: list[object] = []
    for key, value in layer.items():
        for part in [value] if is_token(key) else with_tokens_apart(value):
            if holds_token({key: part}):
                apart.append({key: part})
            else:
                plain[key] = part
    return [plain, *apart] if plain else apart


def restated_default(defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Returns a layer that changes nothing and is not empty. Given no values, Helm keeps a release's old ones."""
    for key, value in defaults.items():
        if isinstance(value, dict | bool):
            return {key: {} if isinstance(value, dict) else value}
    return {"global": {}}


def nested(values: Mapping[str, object]) -> dict[str, Any]:
    """Returns the layer that sets each dotted path whose value is not None."""
    layer: dict[str, Any] = {}
    for path, value in values.items():
        branch: Any = value
        for key in reversed(path.split(".")):
            branch = {key: branch}
        layer = layer if value is None else merged(layer, branch)
    return layer


def value_at(layers: Sequence[object], path: str | None) -> Any:
    """Returns the value at that dotted path in the last layer that has one, or None."""
    for found in reversed(layers) if path else ():
        for key in str(path).split("."):
            found = found.get(key) if isinstance(found, Mapping) else None
        if found is not None:
            return found
    return None


@dataclass(frozen=True)
class Layer(Template):
    """The YAML of one layer."""

    has_token: bool
    data: object = field(compare=False)
    """The data from which the YAML was written."""


def as_yaml(layer: object, hold: Hold) -> Layer:
    text = template(hold(template(layer))) if isinstance(layer, str) else to_yaml_template(layer, hold)
    return Layer(text.parts, holds_token(layer), layer)
