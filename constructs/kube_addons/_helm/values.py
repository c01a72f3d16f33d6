"""Helm values, in every form that an add-on takes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._kube.yaml.reader import read_documents, read_file
from .._kube.yaml.writer import Hold, to_yaml_template
from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import STRING_TOKEN, is_token
from .._terraform.templates import Template, template

ValuesLayer = Mapping[str, Any] | str | Path
Values = ValuesLayer | Sequence[ValuesLayer]


def values_templates(values: Values | None, hold: Hold) -> list[Template]:
    """One YAML template for each layer. Helm merges them, and later ones win."""
    if values is None:
        return []
    if isinstance(values, list | tuple):
        checks.known("values", values, "its layers are read at synth")
        return [layer for item in values for layer in values_templates(item, hold)]
    if isinstance(values, str) and STRING_TOKEN.fullmatch(values):
        return [template(hold(template(values)))]
    if not isinstance(values, str | Path):
        if not is_token(values):
            checks.instance("values", values, Mapping, str, Path)
        return [to_yaml_template(values, hold)]
    documents = (
        read_documents(values, "values") if isinstance(values, str) else read_documents(read_file(values), str(values))
    )
    for document in documents:
        if not isinstance(document.value, dict):
            raise ConfigError(f"{document.origin}: Helm values are a mapping; to name a file, pass a pathlib.Path.")
    return [to_yaml_template(document.value, hold) for document in documents]
