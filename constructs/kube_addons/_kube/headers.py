"""What the engine has to know of an object, apart from its text.

Python reads it from local objects and Terraform from downloaded ones. It holds no token but those of the object's
name, so nothing that depends on it waits for the rest of the object.

key           The object's key, with the namespace as it is written
api_version
namespace     As it is written, or empty
removal       The object's own removal policy, if it has one
account       For a ServiceAccount's token: the account's name
expires       For a Job that would delete itself: true
"""

from collections.abc import Mapping

from .._options import checks
from .._options.mappings import present
from .._options.tokens import is_token
from .._terraform.expressions import Expr, Operand, fn
from .._terraform.templates import Template, template
from .identity import JOB_KEY, SECRET_KEY, namespace_in_terraform, object_key, object_key_in_terraform
from .objects import Object
from .removal import REMOVAL_ANNOTATION, REMOVAL_VALUES

TTL_FIELD = "ttlSecondsAfterFinished"
_ACCOUNT_ANNOTATION = "kubernetes.io/service-account.name"

Header = dict[str, Template | bool]


def header(kube_object: Object) -> Header:
    key, metadata = object_key(kube_object), kube_object["metadata"]
    annotations = metadata["annotations"] if isinstance(metadata.get("annotations"), Mapping) else {}
    if (removal := annotations.get(REMOVAL_ANNOTATION)) is not None:
        checks.known(REMOVAL_ANNOTATION, removal, "it is read at synth")
        checks.one_of(REMOVAL_ANNOTATION, removal, REMOVAL_VALUES)
    account = annotations.get(_ACCOUNT_ANNOTATION) if key.startswith(SECRET_KEY) else None
    texts = present(
        key=key,
        api_version=kube_object["apiVersion"],
        namespace=metadata.get("namespace") or "",
        removal=removal,
        account=account if isinstance(account, str) and not is_token(account) else None,
    )
    spec = kube_object.get("spec")
    expires = key.startswith(JOB_KEY) and isinstance(spec, Mapping) and spec.get(TTL_FIELD) is not None
    return {name: template(text) for name, text in texts.items()} | present(expires=expires or None)


def header_in_terraform(head: Expr, default_namespace: Operand = "") -> dict[str, Operand]:
    """From the decoded ``apiVersion``, ``kind`` and ``metadata``, which say all but whether a Job expires."""
    annotations = head.attr("metadata.annotations")
    namespace = namespace_in_terraform(head, default_namespace)
    return {
        "key": object_key_in_terraform(head, namespace),
        "api_version": head.attr("apiVersion"),
        "namespace": namespace,
        "removal": fn.try_(fn.coalesce(fn.tostring(annotations.at(REMOVAL_ANNOTATION))), ""),
        "account": fn.try_(fn.coalesce(fn.tostring(annotations.at(_ACCOUNT_ANNOTATION))), ""),
    }
