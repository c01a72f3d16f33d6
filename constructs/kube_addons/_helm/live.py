"""Reads fields of the objects that a lookup has found."""

from .._terraform.expressions import Expr, fn, string


def release_of(live: Expr) -> Expr:
    """Returns the object's release as ``namespace/name``. Terraform fails on an object that Helm has not made."""
    annotations = live.attr("metadata.annotations")
    return string(annotations.at("meta.helm.sh/release-namespace"), "/", annotations.at("meta.helm.sh/release-name"))


def has_annotation(live: Expr, name: str, value: str) -> Expr:
    return fn.try_(live.attr("metadata.annotations").at(name).equals(value), False)
