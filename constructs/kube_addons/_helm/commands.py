"""Writes the commands that a guard prints to keep Helm from deleting an object."""

from .._apply.commands import kubectl
from .._apply.owner import Owner
from .._objects.applications import KEPT_BY_ARGO
from .._objects.charts.objects import KEEP, KEEP_ANNOTATION
from .._terraform.expressions import Expr, choose, fn, string
from .keys import kind_in, name_in, namespace_in

_RELEASE_MARK = "meta.helm.sh/release-name"


def command_to_keep(owner: Owner, key: Expr, *, is_argos: Expr | None = None) -> Expr:
    """This command has an upgrade or a rollback leave the object in place. An uninstall still deletes it."""
    for_argo = [] if is_argos is None else [choose(is_argos, "".join(f" {k}={v}" for k, v in KEPT_BY_ARGO.items()), "")]
    return _annotate(owner, key, f"{KEEP_ANNOTATION}={KEEP}", *for_argo)


def command_to_let_go(owner: Owner, key: Expr) -> Expr:
    """This command also takes Helm's mark off. If the chart holds the object after all, the upgrade puts it back."""
    return _annotate(owner, key, f"{KEEP_ANNOTATION}={KEEP} {_RELEASE_MARK}-")


def command_to_unmark(owner: Owner, key: Expr) -> Expr:
    """This command lets the next plan pass. Its upgrade then annotates the object as the chart does."""
    return _annotate(owner, key, f"{KEEP_ANNOTATION}- {_RELEASE_MARK}-")


def _annotate(owner: Owner, key: Expr, *changes: str | Expr) -> Expr:
    """kubectl ignores the namespace of a kind that has none."""
    group = fn.replace(string(".", fn.split("/", key).at(0)), "/^[.]core$/", "")
    target = string(fn.lower(kind_in(key)), group, " ", name_in(key), " -n ", namespace_in(key))
    return kubectl(owner, "annotate ", target, " ", *changes, " --overwrite")
