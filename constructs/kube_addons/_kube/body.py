"""The text that the provider applies for an object: its own, with the engine's annotations."""

from .._terraform.expressions import EACH_VALUE, Expr, fn, only_when, string
from .annotations import is_block_style, with_annotations
from .guards.marks import MANAGED, mark_of
from .rewrite import rewritten

# The provider saves a body in the state even if the update failed, and then looks for drift only in the
# fields that the live object has. An annotation whose key changes with the body makes it retry.
_REVISION = string("kube-addons/revision-", fn.substr(fn.sha256(EACH_VALUE), 0, 10))
_VALUE = "applied"


def applied_body(fact: Expr, *, marked: bool) -> Expr:
    """For a resource whose ``each.value`` is the object's text."""
    keys = [_REVISION, *([string(MANAGED), mark_of(fact)] if marked else [])]
    has_new_namespace = fact.attr("namespace").equals("") & fact.attr("written_namespace").differs_from("")
    needs_rewrite = has_new_namespace | fn.try_(fact.attr("exported"), False) | ~is_block_style(EACH_VALUE)
    annotated = with_annotations(EACH_VALUE, [(key, f": {_VALUE}") for key in keys])
    return only_when(needs_rewrite, rewritten(EACH_VALUE, fn.zipmap(keys, [_VALUE] * len(keys))), annotated)
