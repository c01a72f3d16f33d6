"""An object's key, taken apart by Terraform."""

from .._objects.identity import CLUSTER_WIDE
from .._terraform.expressions import Expr, choose, fn, matches, string


def kind_in(key: Expr) -> Expr:
    return fn.split("/", key).at(1)


def name_in(key: Expr) -> Expr:
    return fn.regex("[^/]+$", key)


def namespace_in(key: Expr) -> Expr:
    """It is ``default`` for an object that has none, too."""
    return fn.try_(fn.regex("^[^/]+/[^/]+/([^/]+)/", key).at(0), "default")


def without_namespace(key: Expr) -> Expr:
    return fn.replace(key, "/^([^/]+/[^/]+/)[^/]+//", "$1")


def for_kubectl(key: Expr) -> Expr:
    """The arguments by which kubectl finds the object."""
    group = fn.replace(string(".", fn.split("/", key).at(0)), "/^[.]core$/", "")
    place = choose(matches(CLUSTER_WIDE, key), "", string(" -n ", namespace_in(key)))
    return string(fn.lower(kind_in(key)), group, " ", name_in(key), place)
