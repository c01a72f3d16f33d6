"""Compares two root syncs. By such an object a GitOps controller applies, and prunes, all of a repository."""

from kube_addons_providers.arguments import Condition

from .._terraform.expressions import Expr, For, fn, variable
from .._terraform.templates import condition
from .owner import Owner


def same_source(owner: Owner, what: str, *, is_ours: Expr, live: Expr, wanted: Expr) -> Condition:
    """``live`` and ``wanted`` each describe a source in words."""
    return condition(
        is_ours | live.equals(wanted),
        f"The cluster's {what} syncs ",
        *(
            live,
            f", and {owner.inner_path} would point it at ",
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
