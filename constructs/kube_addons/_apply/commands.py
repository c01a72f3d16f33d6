"""The commands that a guard's message asks the user to run."""

from .._terraform.expressions import Expr, fn, string, unmarked
from .._terraform.templates import Template
from .owner import Owner


def kubectl(owner: Owner, *arguments: str | Expr) -> Expr:
    return string("kubectl ", *_context(owner, "--context"), *arguments)


def helm(owner: Owner, *arguments: str | Expr) -> Expr:
    return string("helm ", *_context(owner, "--kube-context"), *arguments)


def repair(owner: Owner, *arguments: str | Expr) -> Expr:
    return string("kube-addons repair ", *_context(owner, "--context"), *arguments)


def _context(owner: Owner, flag: str) -> list[str | Expr]:
    """Returns the flag for the cluster's context, so that the command does not go to the shell's current cluster."""
    name = (owner.cluster.settings or {}).get("config_context")
    if not isinstance(name, Template):
        return []
    return [f"{flag}='", fn.replace(unmarked(owner.inventory.blocks.hold(name)), "'", "'\\''"), "' "]
