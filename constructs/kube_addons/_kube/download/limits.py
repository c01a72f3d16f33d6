"""Keeps a runaway download from using up Terraform's memory.

A few lines of YAML aliases can expand to gigabytes, and so can deep nesting. ``yamldecode`` has no limit on
either, and the provider counts the values behind aliases but not their size. So patterns estimate both before
anything is decoded. A pattern cannot parse YAML, and may refuse a sound file; a local copy of it is read exactly.
"""

from typing import TYPE_CHECKING

from kube_addons_providers.arguments import Condition
from kube_addons_providers.values import Value

from ..._terraform.expressions import Expr, For, choose, fn, let, matches, variable
from ..._terraform.templates import condition
from ..yaml.reader import MAX_BYTES

if TYPE_CHECKING:
    from ..._terraform.site import Site

# Twenty aliases expand a text 1,500-fold at most.
_MAX_DECODED_ALIASES = 20
_MAX_LEVELS = 1000

_ANCHOR = r"&([-\w]+)\s"
_ALIAS = r"\*([-\w]+) *(?:[,\]}:#\t\n]|$)"
# That many brackets that open with none that closes, or that many list or key indicators in a row.
_TOO_DEEP = rf"(?:[\[{{][^\[\]{{}}]*){{{_MAX_LEVELS}}}|(?:[-?] +){{{_MAX_LEVELS}}}"


def alias_count(text: Expr) -> Expr:
    """Prose has words after ``*`` and ``&`` too, so none counts unless some word follows both signs."""
    anchors, aliases = (fn.flatten(fn.regexall(pattern, text)) for pattern in (_ANCHOR, _ALIAS))
    names = variable("names")
    return let(names, aliases, choose(fn.length(fn.setintersection(names, anchors)).above(0), fn.length(names), 0))


def unfit_to_decode(text: Expr) -> Expr:
    return alias_count(text).above(_MAX_DECODED_ALIASES) | matches(_TOO_DEEP, text)


def decoded(source: Expr) -> Expr:
    """``yamldecode``, or an error if the text is past a limit."""
    text = variable("text")
    return let(text, source, fn.yamldecode(text), only_if=~unfit_to_decode(text))


def limit_conditions(site: "Site", id: str, documents: Expr, file_name: Value) -> list[Condition]:
    """``documents`` lists ``{key, body}``, with an empty key for one that could not be decoded."""
    document = variable("document")
    body = document.attr("body")
    unfit = For(document, in_=documents, where=document.attr("key").equals("")).to_list(unfit_to_decode(body))
    # No alias stands for more than the whole document.
    expanded_size = alias_count(body) * fn.length(body)
    too_wide = For(document, in_=documents, where=alias_count(body).above(0)).to_list(expanded_size.above(MAX_BYTES))
    advice = "Download the file and use ManifestSource.file."
    # Terraform prints the source of a condition that fails, so these long ones stand in locals.
    return [
        condition(
            ~site.local(f"{id}_unfit", fn.anytrue(unfit)),
            file_name,
            f" is past the limit of {_MAX_DECODED_ALIASES} aliases or {_MAX_LEVELS:,} levels in what has to be "
            f"read to find an object's name. {advice}",
        ),
        condition(
            ~site.local(f"{id}_too_wide", fn.anytrue(too_wide)),
            "The aliases of ",
            file_name,
            f" may expand past the limit of {MAX_BYTES // 2**20} MB. {advice}",
        ),
    ]
