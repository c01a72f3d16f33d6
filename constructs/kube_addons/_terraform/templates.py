"""Keeps text as typed on its way through CDKTF and Terraform's template language."""

import json
import re
from dataclasses import dataclass

from .._options.tokens import NUMBER_TOKEN_IN_TEXT, STRING_TOKEN

LONGEST_DIFF = 100_000
"""Plans hide a text of more characters: Terraform compares two in quadratic time and memory."""

_SIGILS = re.compile(r"[$%\r]+\{?")
_LONG = 8000
_LIKE_AN_EXPONENT = re.compile(r"(?<=[-+.|0-9])e(?=[-+.|0-9eE])e*")
_LIKE_A_LONG_NUMBER = re.compile(r"[-+.|0-9]{100}")


def _code(character: str) -> str:
    return f"\\u{ord(character):04X}"


# Not JSON's, since Terraform has no \b or \f.
_ESCAPES = {point: _code(chr(point)) for point in range(32)} | str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}
)


@dataclass(frozen=True)
class Computed:
    """A manifest value that Terraform derives: ``expression`` with ``{}`` standing for ``argument``."""

    expression: str
    argument: str


def template(text: str) -> str:
    """A Terraform JSON string that evaluates to ``text``, with its tokens resolved."""
    parts, position = [], 0
    for token in STRING_TOKEN.finditer(text):
        parts += [escape(text[position : token.start()]), token[0]]
        position = token.end()
    return "".join(parts) + escape(text[position:])


def optional_template(text: str | None) -> str | None:
    return None if text is None else template(text)


def escape(literal: str) -> str:
    """Escape text that holds no string token, so that an interpolation can follow it."""
    parts = NUMBER_TOKEN_IN_TEXT.split(literal)
    parts[::2] = map(_escape_piece, parts[::2])
    # CDKTF misses a number token that touches a digit, sign or dot.
    return '${""}'.join(parts)


def _escape_piece(literal: str) -> str:
    """``$${`` will not do: CDKTF takes it for an open expression and strips the braces of the next token."""

    def replace(match: re.Match[str]) -> str:
        run = match[0]
        if run.endswith("{"):
            return f"${{{json.dumps(run[:-1])}}}{{"
        return f"${{{json.dumps(run)}}}" if "\r" in run or match.end() == len(literal) else run

    return _SIGILS.sub(replace, literal) if len(literal) < _LONG else interpolate(_unbroken_string(literal))


def _unbroken_string(literal: str) -> str:
    """A string literal that both Terraform and CDKTF read as one piece.

    Terraform breaks a template at each line and sigil, and CDKTF at each brace and each likeness of a number
    token. Both join the pieces in quadratic time.
    """
    escaped = literal.translate(_ESCAPES | {ord(character): _code(character) for character in "$%}"})
    escaped = _LIKE_AN_EXPONENT.sub(lambda run: _code("e") * len(run[0]), escaped)
    return '"' + _LIKE_A_LONG_NUMBER.sub(lambda run: run[0][:-1] + _code(run[0][-1]), escaped) + '"'


def quote(literal: str) -> str:
    """A string literal for use inside a Terraform expression."""
    return '"' + literal.translate(_ESCAPES).replace("${", "\\u0024{").replace("%{", "\\u0025{") + '"'


def interpolate(expression: str) -> str:
    return f"${{{expression}}}"


def condition(expression: str, message: str) -> dict[str, str]:
    """A precondition or postcondition block; ``message`` is a template."""
    return {"condition": interpolate(expression), "error_message": message}
