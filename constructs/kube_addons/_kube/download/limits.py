"""Limits on a downloaded document, as Terraform expressions.

``yamldecode`` has none, and the provider's count an alias's values but not their size. A pattern cannot parse
YAML, so these are estimates that catch a runaway file, and the way round them is a local file.
"""

from ..._terraform.site import Site
from ..._terraform.templates import condition, interpolate, quote
from ..yaml.reader import MAX_BYTES

# Twenty aliases expand a text 1,500-fold at most.
_MAX_DECODED_ALIASES = 20
_MAX_LEVELS = 1000

_ANCHOR = quote(r"&([-\w]+)\s")
_ALIAS = quote(r"\*([-\w]+) *(?:[,\]}:#\t\n]|$)")
_TOO_DEEP = quote(rf"(?:[\[{{][^\[\]{{}}]*){{{_MAX_LEVELS}}}|(?:[-?] +){{{_MAX_LEVELS}}}")


def _aliases(text: str) -> str:
    anchors, aliases = (f"flatten(regexall({pattern}, {text}))" for pattern in (_ANCHOR, _ALIAS))
    # Prose has such words too, but seldom the same one after both signs.
    return f"[for names in [{aliases}] : length(setintersection(names, {anchors})) > 0 ? length(names) : 0][0]"


def _unfit_to_decode(text: str) -> str:
    return f"({_aliases(text)} > {_MAX_DECODED_ALIASES} || can(regex({_TOO_DEEP}, {text})))"


def decoded(text: str) -> str:
    """``yamldecode``, or an error if the text is past a limit."""
    return f"[for text in [{text}] : yamldecode(text) if !{_unfit_to_decode('text')}][0]"


def limit_conditions(site: Site, id: str, documents: str, name: str) -> list[dict[str, str]]:
    """``documents`` lists ``{key, body}``, with an empty key for one that could not be decoded."""
    unfit = f'[for document in {documents} : {_unfit_to_decode("document.body")} if document.key == ""]'
    count = _aliases("document.body")
    too_wide = f"[for document in {documents} : {count} * length(document.body) > {MAX_BYTES} if {count} > 0]"
    # In locals, because a failed condition prints its source.
    unfit = site.local(f"{id}_unfit", interpolate(f"anytrue({unfit})"))
    too_wide = site.local(f"{id}_too_wide", interpolate(f"anytrue({too_wide})"))
    advice = "Download the file and use ManifestSource.file."
    return [
        condition(
            f"!{unfit}",
            f"{name} is past the limit of {_MAX_DECODED_ALIASES} aliases or {_MAX_LEVELS:,} levels in what has to be "
            f"read to find an object's name. {advice}",
        ),
        condition(
            f"!{too_wide}",
            f"The aliases of {name} may expand past the limit of {MAX_BYTES // 2**20} MB. {advice}",
        ),
    ]
