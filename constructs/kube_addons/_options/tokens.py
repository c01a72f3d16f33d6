"""Recognises CDKTF's tokens, which stand for values that only Terraform knows."""

import re
import struct

# CDKTF's encodings. Matching them here spares a call into Node for every value.
STRING_TOKEN = re.compile(r"\$\{TfToken\[[\w:.-]+\]\}", re.ASCII)
_COLLECTION_TOKEN = re.compile(r"[#&]\{TfToken\[[\w:.-]+\]\}", re.ASCII)
NUMBER_TOKEN_IN_TEXT = re.compile(r"(-\d\.\d+e\+(?:289|298))")
TOKEN_IN_TEXT = re.compile(f"{STRING_TOKEN.pattern}|{NUMBER_TOKEN_IN_TEXT.pattern}", re.ASCII)
_NUMBER_MARKER, _NUMBER_LIST_MARKER = b"\xfd\xff", b"\xfb\xff"

STAND_IN = "kube-addons-unknown"
"""Takes the place of text that may not be known until the apply, as when a chart is rendered."""


def is_token(value: object) -> bool:
    """Whether the value is, or is text that holds, something that only Terraform knows."""
    if isinstance(value, str):
        return bool(STRING_TOKEN.search(value) or NUMBER_TOKEN_IN_TEXT.search(value))
    if isinstance(value, float) or (isinstance(value, int) and -(10**300) < value < -(10**288)):
        return _marker(value) == _NUMBER_MARKER
    if isinstance(value, list | tuple | dict):
        first = next(iter(value)) if len(value) == 1 else None
        if isinstance(first, float):
            return _marker(first) == _NUMBER_LIST_MARKER
        return isinstance(first, str) and bool(_COLLECTION_TOKEN.fullmatch(first))
    # An untyped expression, such as a variable's ``value``, reaches Python as a proxy with no attributes.
    is_untyped = type(value).__name__ == "InterfaceDynamicProxy"
    return is_untyped or (hasattr(value, "resolve") and hasattr(value, "creation_stack"))


def with_stand_ins(text: str) -> str:
    return NUMBER_TOKEN_IN_TEXT.sub("1", STRING_TOKEN.sub(STAND_IN, text))


def _marker(number: float) -> bytes:
    return struct.pack(">d", number)[:2]
