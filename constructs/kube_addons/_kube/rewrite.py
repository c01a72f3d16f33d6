"""Replaces the metadata of an object's text in Terraform, in any style of YAML or JSON.

Terraform reads scalars otherwise than kubectl does. So it decodes the metadata alone, which is all strings, and YAML's
merge key takes the rest from the text as it stands.
"""

from .._terraform.expressions import Expr, For, choose, fn, literal, string, variable
from .download.documents import from_head
from .objects import SERVER_FIELDS

_MIDNIGHT = r"/^(\d{4}-\d\d-\d\d)T00:00:00Z$/"


def rewritten(body: Expr, annotations: Expr) -> Expr:
    """With these annotations too, and with no namespace and none of the server's own fields."""
    head = variable("head")
    metadata = from_head(body, head, plain_metadata(head.attr("metadata"), body, annotations, without=("namespace",)))
    return string("<<:", fn.indent(2, fn.trimsuffix(body, "\n")), "\nmetadata: ", fn.jsonencode(metadata), "\n")


def plain_metadata(metadata: Expr, body: Expr, annotations: Expr | None = None, without: tuple[str, ...] = ()) -> Expr:
    name, value = variable("name"), variable("field")
    kept = For(name, value, in_=metadata, where=~fn.contains([*SERVER_FIELDS, *without], name)).to_map(name, value)
    labels, own = (fn.try_(as_written(metadata.attr(field), body), {}) for field in ("labels", "annotations"))
    return fn.merge(kept, literal({"labels": labels, "annotations": fn.merge(own, annotations)}))


def as_written(strings: Expr, body: Expr) -> Expr:
    """``yamldecode`` adds a time to a date that has no quotes, which to kubectl is plain text."""
    key, text = variable("key"), variable("string")
    is_altered = fn.endswith(fn.jsonencode(text), 'T00:00:00Z"') & ~fn.strcontains(body, fn.format("%v", text))
    date = fn.replace(fn.format("%v", text), _MIDNIGHT, "$1")
    return For(key, text, in_=strings).to_map(key, literal([text, date]).at(choose(is_altered, 1, 0)))
