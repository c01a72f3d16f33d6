"""Splits a downloaded file into its objects, step by step.

Only each document's header is decoded. That is far faster than ``yamldecode`` of a large CRD, and it
leaves the values to the provider, which reads YAML as kubectl does.
"""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.values import Value

from ..._terraform.expressions import Expr, For, Operand, choose, fn, let, literal, matches, variable
from ..._terraform.templates import condition
from ..annotations import without_empty_annotations
from ..headers import header_in_terraform
from ..identity import identity_in_terraform
from ..objects import SERVER_FIELDS
from ..removal import REMOVAL_ANNOTATION, REMOVAL_VALUES
from ..selection import component_in_terraform
from .limits import decoded

# Each pattern starts with a literal, which lets Go's regexp skip ahead. That is why a body starts with a line break.
_MARKER = r"/\n(?:---|\.\.\.)(?:[ \t]|(?m:$))/"
_CONTENT = r"\n[ \t]*[^\s#%]"
_NULL = r"^\s*(?:null|~)\s*$"
_HEADER = r"\n(?:apiVersion|kind|metadata):.*(?:\n(?:[ \t#].*)?(?m:$))*"


def documents_of(file: Expr, default_namespace: Operand = "") -> Expr:
    """A list of descriptions, each with its ``body``. The key is empty for a document that is no object."""
    body, item = variable("body"), variable("item")
    described = For(body, in_=split_at_markers(with_plain_lines(file)), where=has_content(body)).to_list(
        fn.merge(description_of(body, default_namespace), {"body": body})
    )
    tidy = choose(item.attr("annotated"), item.attr("body"), without_empty_annotations(item.attr("body")))
    return For(item, in_=described).to_list(fn.merge(item, {"body": tidy}))


def with_plain_lines(file: Expr) -> Expr:
    """The text between two line breaks, with no CRLF and no byte order mark at the start of a line."""
    text = fn.format("\n%s\n", fn.trimsuffix(fn.replace(file, "\r\n", "\n"), "\n"))
    return fn.replace(text, "\n\ufeff", "\n")


def split_at_markers(text: Expr) -> Expr:
    """``split`` takes no pattern, so each marker first becomes a NUL, which YAML cannot hold."""
    return fn.split("\0", fn.replace(text, _MARKER, "\n\0\n"))


def has_content(body: Expr) -> Expr:
    """Whether there is more than comments, directives or a null."""
    return matches(_CONTENT, body) & ~matches(_NULL, body)


def header_of(body: Expr) -> Expr:
    """The lines of ``apiVersion``, ``kind`` and ``metadata``, if those keys stand at the margin."""
    return fn.join("", fn.regexall(_HEADER, body))


def from_head(body: Expr, head: Expr, result: Expr, *otherwise: Operand) -> Expr:
    """``result``, with ``head`` for the decoded header or else, as for JSON, for the whole document."""
    return fn.try_(*(let(head, decoded(text), result) for text in (header_of(body), body)), *otherwise)


def description_of(body: Expr, default_namespace: Operand = "") -> Expr:
    """The object's header, with its ``component``, and whether it is ``annotated`` and was ``exported``."""
    head = variable("head")
    description = {
        **header_in_terraform(head, default_namespace),
        "component": component_in_terraform(head),
        "annotated": fn.try_(fn.length(head.attr("metadata.annotations")).above(0), False),
        "exported": fn.length(fn.setintersection(fn.keys(head.attr("metadata")), SERVER_FIELDS)).above(0),
    }
    return from_head(body, head, literal(description), {"key": "", "component": "", "annotated": True, "removal": ""})


def repeated(keys: Expr) -> Expr:
    key, same_key = variable("key"), variable("all")
    groups = For(key, in_=keys).to_groups(key, key)
    return fn.compact(For(key, same_key, in_=groups, where=fn.length(same_key).above(1)).to_list(key))


def all_objects(documents: Expr, file_name: Value) -> list[Condition]:
    """Conditions that every document is an object, that no two are the same one, and that each policy is one."""
    document = variable("document")
    keys = For(document, in_=documents).to_list(identity_in_terraform(document.attr("key")))
    is_unknown = ~fn.contains(["", *REMOVAL_VALUES], document.attr("removal"))
    with_unknown_policy = For(document, in_=documents, where=is_unknown).to_list(document.attr("key"))
    return [
        condition(
            ~fn.contains(keys, ""),
            "Document ",
            fn.try_(fn.index(keys, "") + 1, 0),
            " of ",
            file_name,
            " is broken YAML, is a List, or lacks apiVersion, kind or metadata.name. "
            "Download the file and use ManifestSource.file.",
        ),
        condition(
            fn.length(repeated(keys)).equals(0), file_name, " defines ", fn.join(", ", repeated(keys)), " twice."
        ),
        condition(
            fn.length(with_unknown_policy).equals(0),
            file_name,
            f" gives {REMOVAL_ANNOTATION} a value other than {' or '.join(REMOVAL_VALUES)} for ",
            fn.join(", ", with_unknown_policy),
            ".",
        ),
    ]
