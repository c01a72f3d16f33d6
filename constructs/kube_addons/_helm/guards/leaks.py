"""Stops an upgrade that the API server would refuse with an error that quotes a whole object, secrets and all.

The API server does so for a field of the wrong type, and Terraform prints a provider's error as it comes. So this guard
first looks at the fields where that is most common.
"""

from kube_addons_providers.arguments import Condition

from ..._apply.owner import Owner
from ..._objects.identity import BUILT_IN_GROUPS
from ..._terraform.expressions import Expr, For, fn, literal, matches, only_when, string, variable
from ..._terraform.templates import condition

_OBJECT, _CONTAINER, _ITEM, _NAME, _VALUE = map(variable, ("object", "container", "item", "name", "value"))
_POD = "spec.template"
_MAPS_OF_TEXT = (
    *("data", "stringData", "metadata.labels", "metadata.annotations"),
    *(f"{_POD}.metadata.labels", f"{_POD}.metadata.annotations", f"{_POD}.spec.nodeSelector"),
)
_IS_NO_TEXT = matches(r"^(?:-?\d|true|false)", fn.jsonencode(_VALUE))
_IS_TEXT = fn.startswith(fn.jsonencode(_VALUE), '"')


def has_right_types(owner: Owner, objects: Expr, *, has_secret: Expr) -> Condition:
    """Checks the types of the usual fields. Synth cannot, since the secret itself may be what reads as a number."""
    built_in = For(_OBJECT, in_=objects, where=matches(rf"^(?:v1$|(?:{BUILT_IN_GROUPS})/)", _OBJECT.attr("apiVersion")))
    named = For(_ITEM, in_=fn.flatten(_wrong_fields())).to_list(
        string(_OBJECT.attr("kind"), " ", _OBJECT.attr("metadata.name"), ": ", _ITEM)
    )
    found = fn.flatten(built_in.to_list(fn.try_(named, [])))
    wrong = owner.local("wrong_types", only_when(has_secret, found, []))
    return condition(
        fn.length(wrong).equals(0),
        f"In the chart of {owner.inner_path}, these fields have a number or a boolean where Kubernetes takes text, or ",
        *("the other way round. Check the quotes in the values.\n  ", fn.join("\n  ", wrong)),
    )


def _wrong_fields() -> Expr:
    def each(collection: Expr, is_wrong: Expr, label: Expr) -> Expr:
        return fn.try_(For(_NAME, _VALUE, in_=collection, where=is_wrong).to_list(label), [])

    def attribute(collection: Expr, name: str) -> Expr:
        return For(_ITEM, in_=collection).to_list(fn.try_(_ITEM.attr(name), None))

    in_a_container = [
        each(attribute(_CONTAINER.attr("env"), "value"), _IS_NO_TEXT, string("env[", _NAME, "].value")),
        each(
            attribute(_CONTAINER.attr("ports"), "containerPort"), _IS_TEXT, string("ports[", _NAME, "].containerPort")
        ),
        *(each(_CONTAINER.attr(name), _IS_NO_TEXT, string(f"{name}[", _NAME, "]")) for name in ("args", "command")),
    ]
    containers = (_OBJECT.attr(f"{_POD}.spec.{name}") for name in ("containers", "initContainers"))
    return literal(
        [
            *(each(_OBJECT.attr(path), _IS_NO_TEXT, string(f"{path}.", _NAME)) for path in _MAPS_OF_TEXT),
            *(fn.try_(For(_CONTAINER, in_=listed).to_list(in_a_container), []) for listed in containers),
            each(attribute(_OBJECT.attr("spec.ports"), "port"), _IS_TEXT, string("spec.ports[", _NAME, "].port")),
            each(literal([_OBJECT.attr("spec.replicas")]), _IS_TEXT, literal("spec.replicas")),
        ]
    )
