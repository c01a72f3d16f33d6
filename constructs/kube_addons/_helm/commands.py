"""The commands that a guard's message asks the user to run."""

from .._apply.owner import Owner
from .._objects.identity import CLUSTER_WIDE
from .._terraform.expressions import Expr, choose, fn, matches, string, unmarked
from .._terraform.templates import Template
from .keys import kind_in, name_in, namespace_in
from .rendering import KEEP, KEEP_ANNOTATION


def kubectl(owner: Owner, *arguments: str | Expr) -> Expr:
    return string("kubectl ", *_context(owner, "--context"), *arguments)


def helm(owner: Owner, *arguments: str | Expr) -> Expr:
    return string("helm ", *_context(owner, "--kube-context"), *arguments)


def command_to_keep(owner: Owner, key: Expr) -> Expr:
    """After it, an upgrade or a rollback leaves the object in place. An uninstall does not."""
    group = fn.replace(string(".", fn.split("/", key).at(0)), "/^[.]core$/", "")
    place = choose(matches(CLUSTER_WIDE, key), "", string(" -n ", namespace_in(key)))
    target = string(fn.lower(kind_in(key)), group, " ", name_in(key), place)
    return kubectl(owner, "annotate ", target, f" {KEEP_ANNOTATION}={KEEP} --overwrite")


def _context(owner: Owner, flag: str) -> list[str | Expr]:
    """Without it, the command would go to whichever cluster the user's shell points at."""
    name = (owner.cluster.settings or {}).get("config_context")
    if not isinstance(name, Template):
        return []
    return [f"{flag}='", fn.replace(unmarked(owner.inventory.blocks.hold(name)), "'", "'\\''"), "' "]
