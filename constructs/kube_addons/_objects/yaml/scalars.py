"""Reads plain YAML scalars as kubectl and Helm do. Their Go parser follows neither YAML 1.1 nor 1.2."""

import math
import re

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [form for word in words for form in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "true", "on"), True),
    **dict.fromkeys(_spellings("n", "no", "false", "off"), False),
    **dict.fromkeys(_spellings("", "~", "null"), None),
    **dict.fromkeys(_spellings(".inf", "+.inf", "-.inf"), math.inf),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[oO][0-7]+|(?P<octal>0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")


def resolve_plain(source: str) -> Scalar:
    if source in _WORDS:
        return _WORDS[source]
    if source[0] not in "+-.0123456789":
        return source
    digits = source if source[0] == "." else source.replace("_", "")
    if match := _INTEGER.fullmatch(digits):
        number = int(digits, 8 if match["octal"] else 0)
        if -(2**63) <= number < 2**64:
            return number
    if _FLOAT.fullmatch(digits) and math.isfinite(float(digits)):
        return whole_if_possible(float(digits))
    return source


def whole_if_possible(number: float) -> int | float:
    """Kubernetes goes through JSON, which writes 1e3 as 1000."""
    return int(number) if number.is_integer() and abs(number) < 2**63 else number
