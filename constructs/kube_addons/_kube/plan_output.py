"""Which fields of an object a plan does not print. The provider knows nothing of sensitive or long values."""

from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, choose, fn, literal, string
from .._terraform.templates import LONGEST_DIFF
from .bundle import Bundle
from .identity import SECRET_KEY

_TOP_LEVEL_KEY = r"\n([A-Za-z]+):"


def hidden_fields(stage: str, bundle: Bundle) -> Expr:
    """The ``sensitive_fields`` of a stage's resource. Each rule here wins over those before it."""
    if stage == "crds":
        # They hold no secret. But the provider would keep a second copy of each in the state, and compare the two.
        return literal(["metadata", "spec"])
    hidden = literal(None)
    if bundle.token_fields:
        hidden = choose(fn.issensitive(EACH_VALUE), _strings("metadata", *bundle.token_fields), hidden)
    # The pattern misses the keys of JSON and quoted keys, so the fields that hold most bulk and every token are named.
    certain = _strings("metadata", "spec", "data", *bundle.token_fields)
    every_field = fn.distinct(fn.flatten([*certain, fn.regexall(_TOP_LEVEL_KEY, EACH_VALUE)]))
    hidden = choose(fn.length(EACH_VALUE).above(LONGEST_DIFF), every_field, hidden)
    if stage == "config":
        hidden = choose(fn.startswith(EACH_KEY, SECRET_KEY), ["data", "stringData", "metadata"], hidden)
    return hidden


def _strings(*fields: str) -> list[Expr]:
    return [string(field) for field in sorted(set(fields))]
