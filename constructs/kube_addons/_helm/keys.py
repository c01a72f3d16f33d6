"""Has Terraform take an object's key apart, or make the key of a live object."""

from kube_addons_providers.kubernetes_lookups import DataResources
from kube_addons_providers.values import Value

from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, fn, string


def key_of(typed: Expr, namespace: Expr, name: Expr) -> Expr:
    """``typed`` has an apiVersion and a kind, as an object or an owner reference does. The namespace may be empty."""
    group = fn.try_(fn.regex("^(.+)/", typed.attr("apiVersion")).at(0), "core")
    return key_from(group, typed.attr("kind"), namespace, name)


def key_from(group: Expr, kind: Expr, namespace: Expr, name: Expr) -> Expr:
    return fn.join("/", fn.compact([group, kind, fn.replace(namespace, "/^default$/", ""), name]))


def key_of_live(live: Expr) -> Expr:
    return key_of(live, fn.try_(fn.coalesce(live.attr("metadata.namespace")), ""), live.attr("metadata.name"))


def first_version_in(key: Expr) -> Expr:
    """Returns the apiVersion of a kind that has only ``v1``."""
    return fn.trimprefix(string(fn.split("/", key).at(0), "/v1"), "core/")


def kind_in(key: Expr) -> Expr:
    return fn.split("/", key).at(1)


def name_in(key: Expr) -> Expr:
    return fn.regex("[^/]+$", key)


def namespace_in(key: Expr) -> Expr:
    """Returns ``default`` also for an object that has no namespace."""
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
