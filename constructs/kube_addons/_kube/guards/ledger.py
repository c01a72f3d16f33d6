"""Stops a plan in which an object has gone to another add-on and no ``moved_from`` says so.

Terraform would adopt the object at its new address and then delete it at the old one. The ledger has one entry for each
object of a cluster, whoever declares it. A declared move takes the object's record along. So an object has strayed if
its entry is old and its record is new. A ``moved_from`` with a wrong name moves nothing, and does not get past this.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from kube_addons_providers.arguments import Lifecycle
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from ..._terraform.expressions import EACH_VALUE, Expr, For, Operand, choose, fn, let, literal, string, variable
from ..._terraform.memory import NOW, is_new
from ..._terraform.site import Dependencies, Site, reference
from ..._terraform.templates import condition

_MOST_NAMED = 3

IN_GIT = " (in Git)"
"""Ends the path of a holder whose objects a controller applies from a repository."""
_HAND_OVER = (
    ". Neither Terraform nor Flux can take an object from the other. Leave it where it was, deploy it there with the "
    "removal policy retain, then deploy without it, and only then add it to its new place."
)


@dataclass(frozen=True)
class Holder:
    """One set of an add-on's objects."""

    path: str
    records: Element
    headers: Expr
    known: Sequence[str]
    """The identities that are known at synth."""
    tokens: Sequence[str]
    """Each text with a token that the other identities depend on."""
    knows_keys: bool
    """Whether all are known, so that ``moved_from`` need not list them."""
    declares_move: bool


class Ledger:
    def __init__(self, site: Site, after: Dependencies) -> None:
        self._site = site
        self.holders: list[Holder] = []
        self._entries = site.declare("objects", TerraformData(), depends_on=after)
        self.check = site.declare("moves", TerraformData())

    def write(self) -> None:
        site, claim = self._site, variable("claim")
        every_claim = fn.flatten([_claims(holder) for holder in self.holders])
        claims = site.local("claims", For(claim, in_=every_claim).to_groups(claim.attr("id"), claim))
        # An entry learns its new owner from a plan that declares a move. In such a plan it knows only the first one.
        is_moving = any(holder.declares_move for holder in self.holders)
        frozen: Lifecycle = {"ignore_changes": ["input.since", "input.key", "input.first"] if is_moving else ["input"]}
        owner = EACH_VALUE.at(0)
        entry = {"since": NOW, "key": owner.attr("key"), "first": owner.attr("path"), "latest": owner.attr("path")}
        self._entries.arguments = TerraformData(for_each=claims, input=literal(entry), lifecycle=frozen)
        strays = _strays(claims, reference(self._entries), "first" if is_moving else "latest")
        advice = site.local("undeclared_moves", _advice(strays, self.holders))
        doubt = "\nIf they have moved since then, name the construct that last deployed them." if is_moving else ""
        declared = condition(
            fn.length(advice).equals(0),
            "This plan would delete objects that the app still declares.\n",
            fn.join("\n", advice),
            doubt,
        )
        self.check.arguments = TerraformData(lifecycle={"precondition": [declared]})


def _claims(holder: Holder) -> Expr:
    id, record, records = variable("id"), variable("record"), reference(holder.records)
    has_old_records = ~fn.alltrue(For(record, in_=records).to_list(is_new(record.attr("input.since"))))
    claim: dict[str, Operand] = {
        "id": id,
        "key": record.attr("input.key"),
        "is_new": is_new(record.attr("input.since")),
        "path": holder.path,
        "knows_keys": holder.knows_keys,
        "is_empty_place": variable("is_empty_place"),
    }
    is_empty_place = literal(False) if holder.declares_move else ~has_old_records
    return let(variable("is_empty_place"), is_empty_place, For(id, record, in_=records).to_list(claim))


def _strays(claims: Expr, entries: Expr, owner_field: str) -> Expr:
    """The claim to each object that has strayed, with its former ``key`` and its ``former`` owner."""
    id, same_object, entry = variable("id"), variable("same_object"), variable("entries").at(variable("id"))
    has_strayed = ~is_new(entry.attr("input.since")) & fn.alltrue(same_object.splat("is_new"))
    former = {"key": entry.attr("input.key"), "former": entry.attr("input").attr(owner_field)}
    found = For(id, same_object, in_=claims, where=fn.try_(has_strayed, False))
    return let(variable("entries"), entries, found.to_list(fn.merge(same_object.at(0), former)))


def _advice(strays: Expr, holders: Sequence[Holder]) -> Expr:
    """One sentence for each pair of a new and a former owner."""
    stray, group = variable("stray"), variable("group")
    pair = fn.jsonencode([stray.attr("path"), stray.attr("former")])
    path, former, keys = group.at(0).attr("path"), group.at(0).attr("former"), group.splat("key")
    # Without a list of keys, Terraform can only move a whole resource, and only to where there is none yet.
    is_rename = fn.alltrue(group.splat("is_empty_place")) & ~fn.contains(
        sorted({holder.path for holder in holders}), former
    )
    with_downloads = sorted({holder.path for holder in holders if not holder.knows_keys})
    by_name = is_rename | (fn.alltrue(group.splat("knows_keys")) & ~fn.contains(with_downloads, former))
    name = fn.jsonencode(fn.trimsuffix(former, IN_GIT))
    argument = choose(by_name, name, string("{", name, ":", fn.jsonencode(keys), "}"))
    named = fn.join(", ", fn.slice(keys, 0, fn.min(fn.length(keys), _MOST_NAMED)))
    others = choose(fn.length(keys).above(_MOST_NAMED), " and more", "")
    addition = string(". Add to ", fn.trimsuffix(path, IN_GIT), ":\n  moved_from=", argument)
    changes_hands = fn.endswith(path, IN_GIT).differs_from(fn.endswith(former, IN_GIT))
    sentence = string(named, others, " went from ", former, " to ", path, choose(changes_hands, _HAND_OVER, addition))
    return For(group, in_=For(stray, in_=strays).to_groups(pair, stray)).to_list(sentence)
