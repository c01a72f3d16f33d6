"""What ``normal.py`` does for a local Secret or Job, for a downloaded one."""

from ..._terraform.expressions import Expr, For, fn, let, matches, only_when, string, variable
from ..headers import TTL_FIELD
from ..identity import JOB_KEY, SECRET_KEY
from ..normal import base64_values
from ..rewrite import as_written, plain_metadata
from .limits import decoded

_TTL = rf'(\b{TTL_FIELD}"?:\s*)\d+'


def normal(document: Expr) -> Expr:
    """A document, whose ``body`` is rewritten if need be, and which says whether it ``expires``."""
    key, body = document.attr("key"), document.attr("body")
    has_strings = fn.startswith(key, SECRET_KEY) & fn.strcontains(body, "stringData")
    secret = {"body": fn.try_(without_string_data(body), body)}
    is_job = fn.startswith(key, JOB_KEY)
    job = only_when(expires(body), {"body": fn.replace(body, f"/{_TTL}/", "${1}null"), "expires": True}, {})
    return fn.merge(document, only_when(has_strings, secret, {}), only_when(is_job, job, {}))


def expires(job: Expr) -> Expr:
    """False too if the field's name stands twice, since a pattern cannot tell the field from a script's text."""
    is_set = fn.try_(decoded(job).attr("spec").attr(TTL_FIELD).differs_from(None), False)
    return is_set & fn.length(fn.regexall(_TTL, job)).equals(1)


def without_string_data(body: Expr) -> Expr:
    """An error if a value is no string. The API server then gets the Secret as it is, and refuses it."""
    secret, value = variable("secret"), variable("value")
    strings = secret.attr("stringData")
    are_strings = fn.alltrue(For(value, in_=strings).to_list(matches('^"', fn.jsonencode(value))))
    fields = {
        "metadata": plain_metadata(secret.attr("metadata"), body),
        "data": fn.merge(fn.try_(secret.attr("data"), None), base64_values(as_written(strings, body))),
        "stringData": None,
    }
    return let(secret, decoded(body), string("\n", fn.jsonencode(fn.merge(secret, fields)), "\n"), only_if=are_strings)
