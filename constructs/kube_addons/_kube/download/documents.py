"""Splits a downloaded file into its objects, step by step.

Only each document's header is decoded. That is far faster than ``yamldecode`` of a large CRD, and it
leaves the values to the provider, which reads YAML as kubectl does.
"""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.values import Value

from ..._terraform.expressions import Expr, For, choose, fn, let, literal, matches, variable
from ..._terraform.templates import condition
from ..annotations import without_empty_annotations
from ..identity import object_key_in_terraform
from ..selection import component_in_terraform
from .limits import decoded

# Each pattern starts with a literal, which lets Go's regexp skip ahead. That is why a body starts with a line break.
_MARKER = r"/\n(?:---|\.\.\.)(?:[ \t]|(?m:$))/"
_CONTENT = r"\n[ \t]*[^\s#%]"
_NULL = r"^\s*(?:null|~)\s*$"
_HEADER = r"\n(?:apiVersion|kind|metadata):.*(?:\n(?:[ \t#].*)?(?m:$))*"


def documents_of(file: Expr) -> Expr:
    """A list of ``{key, component, annotated, body}``. The key is empty for a document that is no object."""
    body, item = variable("body"), variable("item")
    described = For(body, in_=split_at_markers(with_plain_lines(file)), where=has_content(body)).to_list(
        fn.merge(description_of(body), {"body": body})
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


def description_of(body: Expr) -> Expr:
    """``{key, component, annotated}``, from the header or else, as for JSON, from the whole document."""
    head = variable("head")
    description = {
        "key": object_key_in_terraform(head),
        "component": component_in_terraform(head),
        "annotated": fn.try_(fn.length(head.attr("metadata.annotations")).above(0), False),
    }
    attempts = (let(head, decoded(text), literal(description)) for text in (header_of(body), body))
    return fn.try_(*attempts, {"key": "", "component": "", "annotated": True})


def repeated(keys: Expr) -> Expr:
    key, same_key = variable("key"), variable("all")
    groups = For(key, in_=keys).to_groups(key, key)
    return fn.compact(For(key, same_key, in_=groups, where=fn.length(same_key).above(1)).to_list(key))


def all_objects(documents: Expr, file_name: Value) -> list[Condition]:
    """Conditions that every document is an object, and that no two are the same one."""
    document = variable("document")
    keys = For(document, in_=documents).to_list(document.attr("key"))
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
    ]
