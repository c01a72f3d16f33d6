"""Adds annotations to the text of an object, in Terraform.

Decoding and encoding the object again would change its values, so patterns find the place. They know YAML's
block style only, and leave any other document as it is; ``rewrite.py`` has the slower way for those.
"""

from collections.abc import Mapping, Sequence

from .._terraform.expressions import Expr, choose, fn, matches, string

Line = Sequence[str | Expr]
"""The pieces of one ``key: value``, which must need no quotes."""

# In both, group 2 is the indent of the mapping's first entry, and group 3 is that entry's first character.
_ANNOTATIONS = r"(\nmetadata:[ \t]*\n(?: .*\n)*? +annotations:[ \t]*\n)( +)([^\s#{])"
_METADATA = r"(\nmetadata:[ \t]*\n)( +)([^\s#{])"
_ANY_ANNOTATIONS = r"\nmetadata:.*\n(?:(?:[ \t#].*)?\n)*? +[\"']?annotations[\"']?:"
_EMPTY_ANNOTATIONS = r"/(\nmetadata:[ \t]*\n(?: .*\n)*?) +annotations:[ \t]*(?:\{\}|null|~)?[ \t]*(?:#.*)?\n/"


def is_block_style(body: Expr) -> Expr:
    """Whether ``with_annotations`` finds its place."""
    return matches(_ANNOTATIONS, body) | (matches(_METADATA, body) & ~matches(_ANY_ANNOTATIONS, body))


def with_annotations(body: Expr, annotations: Sequence[Line]) -> Expr:
    """``body`` must have no ``annotations`` key with nothing in it."""
    if not annotations:
        return body
    extended = _with_first_entries(body, _ANNOTATIONS, annotations)
    created = _with_first_entries(body, _METADATA, [["annotations:"], *(["  ", *line] for line in annotations)])
    return choose(matches(_ANNOTATIONS, body), extended, created)


def with_own_annotations(body: Expr, annotations: Mapping[str, str]) -> Expr:
    """The same for keys that the object may have already, and which then stand once, with these values."""
    body = with_annotations(body, [(f"{key}: {value}",) for key, value in annotations.items()])
    for key, value in annotations.items():
        later_copy = rf"/(\nmetadata:[ \t]*\n(?: .*\n)*? +\Q{key}: {value}\E\n(?: .*\n)*?) +\"?\Q{key}\E\"?:.*\n/"
        body = fn.replace(body, later_copy, "$1")
    return body


def without_empty_annotations(body: Expr) -> Expr:
    """For an object that is known to have no annotation."""
    return fn.replace(body, _EMPTY_ANNOTATIONS, "$1")


def _with_first_entries(body: Expr, mapping: str, lines: Sequence[Line]) -> Expr:
    indented = (piece for line in lines for piece in ("${2}", *line, "\n"))
    return fn.replace(body, f"/{mapping}/", string("${1}", *indented, "${2}${3}"))
