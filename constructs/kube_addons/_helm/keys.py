"""An object's key, taken apart by Terraform."""

from .._terraform.expressions import Expr, fn


def kind_in(key: Expr) -> Expr:
    return fn.split("/", key).at(1)


def name_in(key: Expr) -> Expr:
    return fn.regex("[^/]+$", key)


def namespace_in(key: Expr) -> Expr:
    """It is ``default`` for an object that has none, too."""
    return fn.try_(fn.regex("^[^/]+/[^/]+/([^/]+)/", key).at(0), "default")


def without_namespace(key: Expr) -> Expr:
    return fn.replace(key, "/^([^/]+/[^/]+/)[^/]+//", "$1")
