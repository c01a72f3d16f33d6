"""Gives synth values with which to render a chart, where the real ones are Terraform's."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from .._apply.owner import Owner
from .._objects.charts.paths import by_path
from .._objects.withheld import WRITE_ONLY_STAND_IN, forms_of
from .._objects.yaml.reader import read_documents
from .._objects.yaml.writer import to_yaml
from .._options.errors import ConfigError
from .._options.tokens import STAND_IN, TOKEN_IN_TEXT, is_token
from .._terraform.variables import value_at_synth, variable_of

WHOLE_LAYER = "a whole layer"

_SECRET_PATH = re.compile(r"(?i)pass|secret|token|key|credential")
_LEFT_OUT = object()


class SynthValues:
    """The layers of a release with no token in them.

    A variable that is not sensitive gets the value that it has at synth. Any other token gets a placeholder of its
    type, or is left out if it has no type, so that the chart's default holds. No rendering ever sees a secret.
    """

    def __init__(
        self, owner: Owner, layers: Sequence[object], *, is_second: bool = False, imitates_secrets: bool = False
    ) -> None:
        """The values for a second rendering have other placeholders.

        With ``imitates_secrets``, a sensitive variable's placeholder has the length and the punctuation of its value.
        """
        self._owner, self._is_second, self._imitates_secrets = owner, is_second, imitates_secrets
        self._text, self._number = ("another-placeholder", 3) if is_second else (STAND_IN, 1)
        self.late_paths: list[str] = []
        """The path of each value that holds a token."""
        self.has_placeholders = self.has_secrets_to_imitate = False
        self._layers = [self._filled(layer, "") for layer in layers]

    @property
    def texts(self) -> tuple[str, ...]:
        """The YAML of each layer. A layer that is a Terraform value may be YAML already."""
        known = (layer for layer in self._layers if isinstance(layer, dict | str) and layer != self._text)
        return tuple(layer if isinstance(layer, str) else to_yaml(layer) for layer in known)

    def without_secrets(self, message: str) -> str:
        """Hides each plain value whose key suggests a secret."""
        plain = (value for layer in self._layers for path, value in by_path(layer) if _SECRET_PATH.search(path))
        forms = set[str]().union(*(forms_of(text) for text in plain if isinstance(text, str) and text != self._text))
        for form in sorted(forms, key=len, reverse=True):
            pattern = rf"(?i){re.escape(form)}" if len(form) > 3 else rf"\b{re.escape(form)}\b"
            message = re.sub(pattern, "***", message)
        return message

    def _filled(self, value: Any, path: str) -> object:
        if is_token(value):
            self.late_paths.append(path or WHOLE_LAYER)
            if isinstance(value, str) and path:
                return TOKEN_IN_TEXT.sub(self._text_of, value)
            by_type = {str: self._text, int: self._number, float: self._number, list: [], dict: {}}
            return self._known(value, by_type.get(type(value), _LEFT_OUT), is_a_layer=not path)
        if isinstance(value, Mapping):
            pairs = (
                (
                    self._filled(key, path or "*"),
                    self._filled(item, f"{path}.{TOKEN_IN_TEXT.sub('*', str(key))}".lstrip(".")),
                )
                for key, item in value.items()
            )
            return {key: item for key, item in pairs if item is not _LEFT_OUT}
        if isinstance(value, list | tuple):
            return [item for given in value if (item := self._filled(given, path)) is not _LEFT_OUT]
        is_write_only = isinstance(value, str) and value.startswith(WRITE_ONLY_STAND_IN)
        return f"{value}-again" if is_write_only and self._is_second else value

    def _text_of(self, token: re.Match[str]) -> str:
        value = self._known(token[0], self._text if token[0].startswith("$") else self._number)
        return value if isinstance(value, str) else json.dumps(value)

    def _known(self, token: object, placeholder: object, *, is_a_layer: bool = False) -> object:
        # To look at a token of another stack would make this stack depend on that one.
        declared = variable_of(self._owner.stack, token) if self._owner.enabled else None
        value = declared and value_at_synth(declared)
        # Charts often ask whether a secret is empty, and the answer gives none away.
        is_secret = bool(declared and declared.sensitive and value)
        if value is not None and not is_secret:
            return value
        self.has_placeholders = True
        self.has_secrets_to_imitate |= is_secret
        if is_secret and self._imitates_secrets:
            with suppress(ConfigError, IndexError):
                return self._imitation(
                    read_documents(value, "")[0].value if is_a_layer and isinstance(value, str) else value
                )
        return placeholder

    def _imitation(self, secret: object) -> object:
        if isinstance(secret, dict):
            return {key: self._imitation(item) for key, item in secret.items()}
        if isinstance(secret, list):
            return list(map(self._imitation, secret))
        if isinstance(secret, str):
            lower, upper, digit = "bB3" if self._is_second else "aA1"
            return re.sub(
                r"[^\W_]", lambda found: digit if found[0].isdigit() else upper if found[0].isupper() else lower, secret
            )
        return secret if isinstance(secret, bool | None) else self._number
