"""An object's key, taken apart by Terraform."""

from kube_addons_providers.kubernetes_lookups import DataResources
from kube_addons_providers.values import Value

from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, fn, string


def kind_in(key: Expr) -> Expr:
    return fn.split("/", key).at(1)


def name_in(key: Expr) -> Expr:
    return fn.regex("[^/]+$", key)


def namespace_in(key: Expr) -> Expr:
    """It is ``default`` for an object that has none, too."""
    return fn.try_(fn.regex("^[^/]+/[^/]+/([^/]+)/", key).at(0), "default")


def without_namespace(key: Expr) -> Expr:
    return fn.replace(key, "/^([^/]+/[^/]+/)[^/]+//", "$1")


def lookup_by_key(for_each: Expr, api_version: Value = EACH_VALUE) -> DataResources:
    """Looks for the object that each key names."""
    return DataResources(
        for_each=for_each,
        api_version=api_version,
        kind=kind_in(EACH_KEY),
        namespace=namespace_in(EACH_KEY),
        field_selector=string("metadata.name=", name_in(EACH_KEY)),
    )
