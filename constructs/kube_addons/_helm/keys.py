"""An object's key, taken apart by Terraform."""

from .._objects.identity import CLUSTER_WIDE
from .._terraform.expressions import Expr, choose, fn, matches, string
from .rendering import KEEP, KEEP_ANNOTATION


def kind_in(key: Expr) -> Expr:
    return fn.split("/", key).at(1)


def name_in(key: Expr) -> Expr:
    return fn.regex("[^/]+$", key)


def namespace_in(key: Expr) -> Expr:
    """It is ``default`` for an object that has none, too."""
    return fn.try_(fn.regex("^[^/]+/[^/]+/([^/]+)/", key).at(0), "default")


def without_namespace(key: Expr) -> Expr:
    return fn.replace(key, "/^([^/]+/[^/]+/)[^/]+//", "$1")


def command_to_keep(key: Expr) -> Expr:
    """After it, an upgrade or a rollback leaves the object in place. An uninstall does not."""
    group = fn.replace(string(".", fn.split("/", key).at(0)), "/^[.]core$/", "")
    place = choose(matches(CLUSTER_WIDE, key), "", string(" -n ", namespace_in(key)))
    target = string(fn.lower(kind_in(key)), group, " ", name_in(key), place)
    return string("kubectl annotate ", target, f" {KEEP_ANNOTATION}={KEEP} --overwrite")
