"""The commands that keep Helm from deleting an object."""

from .._apply.commands import kubectl
from .._apply.owner import Owner
from .._objects.applications import KEPT_BY_ARGO
from .._objects.identity import CLUSTER_WIDE
from .._terraform.expressions import Expr, choose, fn, matches, string
from .keys import kind_in, name_in, namespace_in
from .rendering import KEEP, KEEP_ANNOTATION

_RELEASE_MARK = "meta.helm.sh/release-name"


def command_to_keep(owner: Owner, key: Expr) -> Expr:
    """After it, an upgrade or a rollback leaves the object in place. An uninstall does not."""
    return _annotate(owner, key, f"{KEEP_ANNOTATION}={KEEP}")


def command_to_keep_from_argo(owner: Owner, key: Expr) -> Expr:
    return _annotate(owner, key, " ".join(map("=".join, {KEEP_ANNOTATION: KEEP, **KEPT_BY_ARGO}.items())))


def command_to_let_go(owner: Owner, key: Expr) -> Expr:
    """It also takes Helm's mark off. If the chart holds the object after all, the upgrade puts that mark back."""
    return _annotate(owner, key, f"{KEEP_ANNOTATION}={KEEP} {_RELEASE_MARK}-")


def command_to_unmark(owner: Owner, key: Expr) -> Expr:
    """After it, a plan passes, and the upgrade annotates the object as the chart does."""
    return _annotate(owner, key, f"{KEEP_ANNOTATION}- {_RELEASE_MARK}-")


def _annotate(owner: Owner, key: Expr, changes: str) -> Expr:
    group = fn.replace(string(".", fn.split("/", key).at(0)), "/^[.]core$/", "")
    place = choose(matches(CLUSTER_WIDE, key), "", string(" -n ", namespace_in(key)))
    target = string(fn.lower(kind_in(key)), group, " ", name_in(key), place)
    return kubectl(owner, "annotate ", target, f" {changes} --overwrite")
