"""Checks where a root sync points. That is the object by which a GitOps engine applies and prunes a whole folder."""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData

from .._terraform.blocks import address_of
from .._terraform.expressions import SELF, Expr, For, fn, unmarked, variable
from .._terraform.memory import remembered
from .._terraform.specs import Block
from .._terraform.templates import condition
from .owner import Owner


def same_source(
    owner: Owner, what: str, *, is_ours: Expr, live: Expr, wanted: Expr, way_on: str = "take_over=True"
) -> Condition:
    """Returns a condition that the live root sync is this state's, or already has the source that the app wants.

    ``live`` and ``wanted`` each describe a source in words.
    """
    return condition(
        is_ours | live.equals(wanted),
        f"The cluster's {what} syncs ",
        *(
            live,
            f", and {owner.inner_path} would point it at ",
            wanted,
            ". All that the new place lacks would be pruned. ",
        ),
        f"Check that this is the right cluster. To go ahead on purpose, deploy once with {way_on}.",
    )


def repository_name(url: Expr) -> Expr:
    """Returns ``host/path``, which is the same for a repository's SSH and HTTPS addresses."""
    without_scheme = fn.replace(fn.lower(url), "/^(?:[a-z]+:..)?(?:[^@/]+@)?([^:/]+)(?::[0-9]+/|[:/]+)/", "$1/")
    return fn.trimsuffix(fn.trimsuffix(without_scheme, "/"), ".git")


def folder_name(path: Expr) -> Expr:
    """Returns the path from the repository's root, without needless dots and slashes."""
    part = variable("part")
    parts = For(part, in_=fn.split("/", fn.coalesce(path, ".")), where=~fn.contains(["", "."], part)).to_list(part)
    return fn.format("/%s", fn.join("/", parts))


def pin_source(owner: Owner, source: Expr, *, may_change: bool) -> Block:
    """Stops a plan that changes what the root syncs, since a typo there would have every workload pruned.

    ``source`` describes the repository, branch and folder in words.
    """
    owner.helpers.add("source")
    source = owner.local("source", unmarked(source))
    if may_change:
        return owner.declare("source", TerraformData(input=source))
    record, first = owner.declare("source", TerraformData()), SELF.attr("input")
    unchanged = condition(
        first.equals(source),
        *(f"{owner.inner_path} syncs ", first, ", and this plan would point it at ", source, ". All that the new "),
        *("place lacks would be pruned. Once your files are there, apply once with -replace=", address_of(record), "."),
    )
    record.arguments = remembered(source, only_if=[unchanged])
    return record
