"""Guards of a root sync: the object by which a GitOps controller applies, and prunes, all of a repository."""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element
from kube_addons_providers.values import Value

from .._terraform.expressions import SELF, Expr, For, fn, literal, variable
from .._terraform.memory import remembered
from .._terraform.site import address_of
from .._terraform.templates import condition
from .addon_site import AddonSite
from .bundle import Bundle
from .guards.marks import mark_of

FIRST_NAME, FIRST_NAMESPACE = SELF.attr("input.name"), SELF.attr("input.namespace")


def pin_name(site: AddonSite, kind: str, namespace: str, name: str, *retire: str | Value) -> Element:
    """Under a new name there would be two, and the old one would go on pruning. ``retire`` says how to stop it."""
    place = {"namespace": site.expression(namespace), "name": site.expression(name)}
    record = site.declare("root_name", TerraformData())
    unchanged = condition(
        FIRST_NAMESPACE.equals(place["namespace"]) & FIRST_NAME.equals(place["name"]),
        f"{site.inner_path} would make the {kind} {namespace}/{name}, while ",
        *(FIRST_NAMESPACE, "/", FIRST_NAME, " went on applying and pruning. To go ahead, retire the old one:\n  "),
        *retire,
        *("\nThen apply once with -replace=", address_of(record), "."),
    )
    record.arguments = remembered(literal(place), only_if=[unchanged])
    return record


def is_ours_or_absent(live: Expr, bundle: Bundle) -> Expr:
    """Whether this state has applied the live object, which is one of the bundle's, or there is none."""
    fact = variable("fact")
    marks = For(fact, in_=bundle.facts).to_list(mark_of(fact))
    is_marked = fn.length(fn.setintersection(fn.keys(live.attr("metadata.annotations")), marks)).above(0)
    return live.equals(None) | fn.try_(is_marked, False)


def same_source(site: AddonSite, what: str, *, is_ours: Expr, live: Expr, wanted: Expr) -> Condition:
    """``live`` and ``wanted`` each describe a source in words."""
    return condition(
        is_ours | live.equals(wanted),
        f"The cluster's {what} syncs ",
        *(
            live,
            f", and {site.inner_path} would point it at ",
            wanted,
            ". All that the new place lacks would be pruned. ",
        ),
        "Check that this is the right cluster. To go ahead on purpose, deploy once with take_over=True.",
    )


def repository_name(url: Expr) -> Expr:
    """``host/path``, which is the same over SSH and HTTPS."""
    without_scheme = fn.replace(fn.lower(url), "/^(?:[a-z]+:..)?(?:[^@/]+@)?([^:/]+)(?::[0-9]+/|[:/]+)/", "$1/")
    return fn.trimsuffix(fn.trimsuffix(without_scheme, "/"), ".git")


def folder_name(path: Expr) -> Expr:
    """The path from the root, with no dot or slash that changes nothing."""
    part = variable("part")
    parts = For(part, in_=fn.split("/", fn.coalesce(path, ".")), where=~fn.contains(["", "."], part)).to_list(part)
    return fn.format("/%s", fn.join("/", parts))
