"""Keeps text as typed on its way through CDKTF and Terraform's template language."""

import json
import re

from .._options.tokens import NUMBER_TOKEN_IN_TEXT, STRING_TOKEN

_STRING_TOKENS = re.compile(f"({STRING_TOKEN.pattern})", re.ASCII)
# Terraform also misreads a carriage return, and drops a byte order mark that starts a template.
_SIGILS = re.compile(r"[$%\r]+\{?|^\ufeff")
_LONG = 8000
_LIKE_AN_EXPONENT = re.compile(r"(?<=[-+.|0-9])e(?=[-+.|0-9eE])e*")
_LIKE_A_LONG_NUMBER = re.compile(r"[-+.|0-9]{100}")


def escaped(character: str) -> str:
    return f"\\u{ord(character):04X}"


# JSON's escapes will not do, since Terraform has no \b or \f.
_ESCAPES = {point: escaped(chr(point)) for point in range(32)} | str.maketrans(
    {"\n": r"\n", "\r": r"\r", "\t": r"\t", '"': r"\"", "\\": r"\\"}
)


def quoted(text: str) -> str:
    """Escapes text for use between the quotes of an expression."""
    return re.sub(r"[$%](?=\{)|\ufeff", lambda found: escaped(found[0]), text.translate(_ESCAPES))


def unquoted(text: str) -> str:
    """Escapes text for use in a template. Its tokens still resolve, and an interpolation can follow it."""
    parts = _STRING_TOKENS.split(text)
    parts[::2] = map(_between_string_tokens, parts[::2])
    return "".join(parts)


def _between_string_tokens(literal: str) -> str:
    parts = NUMBER_TOKEN_IN_TEXT.split(literal)
    parts[::2] = map(_between_tokens, parts[::2])
    # CDKTF misses a number token that touches a digit, sign or dot.
    return '${""}'.join(parts)


def _between_tokens(literal: str) -> str:
    """Escapes text that holds no token.

    The usual ``$${`` will not do: CDKTF takes it for an open expression, and strips the braces of the next token.
    """

    def replace(match: re.Match[str]) -> str:
        run = match[0]
        if run.endswith("{"):
            return f"${{{json.dumps(run[:-1])}}}{{"
        return f"${{{json.dumps(run)}}}" if run.strip("$%") or match.end() == len(literal) else run

    return _SIGILS.sub(replace, literal) if len(literal) < _LONG else "${" + _unbroken_string(literal) + "}"


def _unbroken_string(literal: str) -> str:
    """Returns a string literal that both Terraform and CDKTF read as one piece.

    Terraform breaks a template at each line and sigil, and CDKTF at each brace and each likeness of a number
    token. Both join the pieces in quadratic time.
    """
    text = literal.translate(_ESCAPES | {ord(character): escaped(character) for character in "$%}"})
    text = _LIKE_AN_EXPONENT.sub(lambda run: escaped("e") * len(run[0]), text)
    return '"' + _LIKE_A_LONG_NUMBER.sub(lambda run: run[0][:-1] + escaped(run[0][-1]), text) + '"'
