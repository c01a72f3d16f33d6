"""Gives synth values with which to render a chart, where the real ones are Terraform's."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from .._apply.owner import Owner
from .._objects.charts.paths import by_path
from .._objects.withheld import forms_of
from .._objects.yaml.writer import to_yaml
from .._options.tokens import STAND_IN, TOKEN_IN_TEXT, is_token
from .._terraform.variables import value_at_synth, variable_of

WHOLE_LAYER = "a whole layer"

_PLACEHOLDERS: dict[type, object] = {int: 1, float: 1, list: [], dict: {}}
_SECRET_PATH = re.compile(r"(?i)pass|secret|token|key|credential")
_LEFT_OUT = object()


class SynthValues:
    """The layers of a release with no token in them.

    A variable gets the value that it has at synth. A sensitive one does so only with ``reveals_secrets``. Any other
    token gets a placeholder of its type, or is left out if it has no type, so that the chart's default holds.
    """

    def __init__(self, owner: Owner, layers: Sequence[object], *, reveals_secrets: bool = False) -> None:
        self._owner, self._reveals_secrets = owner, reveals_secrets
        self.late_paths: list[str] = []
        """The path of each value that holds a token."""
        self.has_placeholders = self.has_hidden_secrets = False
        self.revealed: set[str] = set()
        """Each text that a sensitive variable has put in the layers, in every form that a template may give it."""
        self._layers = [self._filled(layer, "") for layer in layers]

    @property
    def texts(self) -> tuple[str, ...]:
        """The YAML of each layer. A layer that is a Terraform value may be YAML already."""
        known = (layer for layer in self._layers if isinstance(layer, dict | str) and layer != STAND_IN)
        return tuple(layer if isinstance(layer, str) else to_yaml(layer) for layer in known)

    def without_secrets(self, message: str) -> str:
        plain = (value for layer in self._layers for path, value in by_path(layer) if _SECRET_PATH.search(path))
        forms = self.revealed.union(*(forms_of(text) for text in plain if isinstance(text, str) and text != STAND_IN))
        for form in sorted(forms, key=len, reverse=True):
            message = re.sub(rf"(?i){re.escape(form)}" if len(form) > 3 else rf"\b{re.escape(form)}\b", "***", message)
        return message

    def _filled(self, value: Any, path: str) -> object:
        if is_token(value):
            self.late_paths.append(path or WHOLE_LAYER)
            if isinstance(value, str):
                return TOKEN_IN_TEXT.sub(self._text_of, value)
            return self._known(value, _PLACEHOLDERS.get(type(value), _LEFT_OUT))
        if isinstance(value, Mapping):
            pairs = (
                (self._filled(key, path), self._filled(item, f"{path}.{TOKEN_IN_TEXT.sub('*', str(key))}".lstrip(".")))
                for key, item in value.items()
            )
            return {key: item for key, item in pairs if item is not _LEFT_OUT}
        if isinstance(value, list | tuple):
            return [item for given in value if (item := self._filled(given, path)) is not _LEFT_OUT]
        return value

    def _text_of(self, token: re.Match[str]) -> str:
        value = self._known(token[0], STAND_IN if token[0].startswith("$") else 1)
        return value if isinstance(value, str) else json.dumps(value)

    def _known(self, token: object, placeholder: object) -> object:
        # To look at a token of another stack would make this stack depend on that one.
        declared = variable_of(self._owner.stack, token) if self._owner.enabled else None
        value = declared and value_at_synth(declared)
        # Charts often ask whether a secret is empty, and that tells nothing of one.
        is_secret = bool(declared and declared.sensitive and value)
        if value is None or (is_secret and not self._reveals_secrets):
            self.has_placeholders = True
            self.has_hidden_secrets |= is_secret
            return placeholder
        if is_secret:
            self.revealed.update(*(forms_of(text) for _, text in by_path(value) if isinstance(text, str)))
        return value
