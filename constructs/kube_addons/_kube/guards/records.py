"""A record of each object, as it was first deployed. It is made before the object and follows it through a move."""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.elements import Element

from ..._terraform.expressions import EACH_VALUE, Expr, For, Operand, fn, let, literal, string, variable
from ..._terraform.memory import NOW, remembered
from ..._terraform.site import Dependencies, Site, reference
from ..identity import stage_in_terraform

RECORDS = "records"


def record(site: Site, id: str, headers: Expr, *, after: Dependencies, only_if: Sequence[Condition]) -> Element:
    records = remembered(_new_record(site, EACH_VALUE), for_each=headers, only_if=only_if)
    return site.declare(f"{id}_{RECORDS}", records, depends_on=after)


def _new_record(site: Site, header: Expr) -> Expr:
    fields: dict[str, Operand] = {
        "since": NOW,
        # Only the field manager that set a field can drop it, so an object keeps its first one.
        "manager": field_manager(site),
        # The provider replaces an object whose address or namespace is spelled in a new way.
        "key": header.attr("key"),
        "namespace": header.attr("namespace"),
        "mark": fn.substr(fn.sha256(string(f"{site.path} ", NOW)), 0, 10),
    }
    return literal(fields)


def field_manager(site: Site) -> str:
    """Each add-on has its own, so that two can share a namespace or CRD."""
    return f"kube-addons/{site.name}"


def facts(site: Site, headers: Expr, records: Element) -> Expr:
    """By the key in its address: each object's header, with its record on top.

    It also has its identity as ``id``, its ``stage``, and the namespace that it names now as ``written_namespace``.
    """
    id, header = variable("id"), variable("header")
    # A refresh or an import plans nothing, so an object that is new in the app has no record then.
    first = fn.try_(variable("records").at(id).attr("input"), _new_record(site, header))
    more = {"id": id, "stage": stage_in_terraform(id), "written_namespace": header.attr("namespace")}
    fact = variable("fact")
    listed = let(
        variable("records"), reference(records), For(id, header, in_=headers).to_list(fn.merge(header, first, more))
    )
    return For(fact, in_=listed).to_map(fact.attr("key"), fact)
