"""Splits what a chart has rendered into its objects. Only a plan has that text, so Terraform does this.

Only each document's header is decoded. That is far faster than ``yamldecode`` of a large CRD, and it
leaves the values to the provider, which reads YAML as kubectl does.
"""

from .._objects.identity import CLUSTER_WIDE
from .._objects.objects import SERVER_FIELDS
from .._terraform.expressions import Expr, For, Operand, choose, fn, let, literal, matches, string, variable

# Each pattern starts with a literal, which lets Go's regexp skip ahead. That is why a body starts with a line break.
_MARKER = r"/\n(?:---|\.\.\.)(?:[ \t]|(?m:$))/"
_CONTENT = r"\n[ \t]*[^\s#%]"
_NULL = r"^\s*(?:null|~)\s*$"
_HEADER = r"\n(?:apiVersion|kind|metadata):.*(?:\n(?:[ \t#].*)?(?m:$))*"
_MIDNIGHT = r"/^(\d{4}-\d\d-\d\d)T00:00:00Z$/"


def bodies_in(file: Expr) -> Expr:
    """The text of each document, with no CRLF and no byte order mark at the start of a line."""
    text = fn.replace(fn.format("\n%s\n", fn.trimsuffix(fn.replace(file, "\r\n", "\n"), "\n")), "\n\ufeff", "\n")
    # `split` takes no pattern, so each marker first becomes a NUL, which YAML cannot hold.
    return fn.split("\0", fn.replace(text, _MARKER, "\n\0\n"))


def documents_of(file: Expr) -> Expr:
    """The ``key`` and ``body`` of each document that is not empty. The key is empty for one that is no object."""
    body, head = variable("body"), variable("head")
    has_content = matches(_CONTENT, body) & ~matches(_NULL, body)
    key = from_head(body, head, key_of(head, literal("")), "")
    return For(body, in_=bodies_in(file), where=has_content).to_list({"key": key, "body": body})


def from_head(body: Expr, head: Expr, result: Expr, *otherwise: Operand) -> Expr:
    """``result``, with ``head`` for the decoded header or else, as for JSON, for the whole document."""
    header = fn.join("", fn.regexall(_HEADER, body))
    return fn.try_(*(let(head, fn.yamldecode(text), result) for text in (header, body)), *otherwise)


def key_of(kube_object: Expr, default_namespace: Expr) -> Expr:
    """As ``object_key`` gives it. It is an error if the object has no apiVersion, kind or name."""
    version_parts = fn.split("/", kube_object.attr("apiVersion"))
    # With one argument, coalesce fails on a null or an empty string, which compact would drop.
    kind, name = fn.coalesce(kube_object.attr("kind")), fn.coalesce(kube_object.attr("metadata.name"))
    group = choose(fn.length(version_parts).above(1), version_parts.at(0), "core")
    namespace = fn.try_(fn.coalesce(fn.tostring(kube_object.attr("metadata.namespace"))), default_namespace)
    has_none = matches(CLUSTER_WIDE, fn.format("%s/%s/", group, kind)) | namespace.equals("default")
    return fn.join("/", fn.compact([group, kind, choose(has_none, "", namespace), name]))


def annotated(body: Expr, annotations: Expr) -> Expr:
    """The text with these annotations too, and with no namespace and none of the server's own fields.

    Terraform reads scalars otherwise than kubectl does. So it decodes the metadata alone, which is all strings, and
    YAML's merge key takes the rest from the text as it stands.
    """
    head, name, value = variable("head"), variable("name"), variable("field")
    given = head.attr("metadata")
    kept = For(name, value, in_=given, where=~fn.contains([*SERVER_FIELDS, "namespace"], name)).to_map(name, value)
    labels, own = (fn.try_(_as_written(given.attr(field), body), {}) for field in ("labels", "annotations"))
    metadata = from_head(body, head, fn.merge(kept, {"labels": labels, "annotations": fn.merge(own, annotations)}))
    return string("<<:", fn.indent(2, fn.trimsuffix(body, "\n")), "\nmetadata: ", fn.jsonencode(metadata), "\n")


def _as_written(strings: Expr, body: Expr) -> Expr:
    """``yamldecode`` adds a time to a date that has no quotes, which to kubectl is plain text."""
    key, text = variable("key"), variable("string")
    is_altered = fn.endswith(fn.jsonencode(text), 'T00:00:00Z"') & ~fn.strcontains(body, fn.format("%v", text))
    date = fn.replace(fn.format("%v", text), _MIDNIGHT, "$1")
    return For(key, text, in_=strings).to_map(key, literal([text, date]).at(choose(is_altered, 1, 0)))
