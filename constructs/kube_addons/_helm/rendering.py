"""Renders a release's chart at plan time, with no cluster, and reads what is in it."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from kube_addons_providers.elements import arguments_of
from kube_addons_providers.framework import TerraformResource
from kube_addons_providers.helm_template import DataTemplate
from kube_addons_providers.values import Value

from .._apply.owner import Owner
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, For, choose, fn, matches, only_when, unmarked, variable
from .._terraform.resolving import may_wait
from .._terraform.templates import template
from .documents import bodies_in, from_head, key_of
from .options import USUAL_APIS
from .release import Release

KEEP_ANNOTATION, KEEP = "helm.sh/resource-policy", "keep"

LASTING_KINDS = {
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "Namespace": "v1",
    "PersistentVolume": "v1",
    "PersistentVolumeClaim": "v1",
}
"""Those that take data with them when they go."""

_SINGLE_VALUES = ("set", "set_list", "set_sensitive")
AS_THE_RELEASE = (
    *("name", "namespace", "chart", "repository", "version", "devel", "dependency_update", "disable_webhooks"),
    *(f"repository_{name}" for name in ("username", "password", "ca_file", "cert_file", "key_file")),
    *("pass_credentials", "keyring", "verify", *_SINGLE_VALUES),
)


def render(
    owner: Owner,
    id: str,
    release: Release,
    layers: Sequence[Value],
    *,
    count: Expr | None = None,
    at_plan: bool = True,
) -> Expr:
    """The data source follows what the user sets on the release, such as a repository's CA.

    It has no condition and no ``depends_on``. Either would put it off until the apply, and with ``at_plan`` the
    plan needs its result.
    """
    arguments = DataTemplate(
        count=count,
        values=fn.sensitive(owner.local(f"{id}_values", layers)),
        kube_version=owner.through_local(release.options.kube_version),
        api_versions=[template(api) for api in (*USUAL_APIS, *release.options.api_versions)],
        skip_tests=True,
        # These results may repeat a secret, and `terraform show` would print them. The mark of a null passes to each.
        manifest=fn.sensitive(None),
        manifests=fn.sensitive(None),
        notes=fn.sensitive(None),
    )
    rendering = owner.declare(id, arguments, provider=owner.cluster.provider("helm"))
    rendering.late_arguments = partial(_as_the_release, owner, at_plan=at_plan)
    return reference(rendering)


def _as_the_release(owner: Owner, *, at_plan: bool) -> dict[str, object]:
    given = arguments_of(cast(TerraformResource, owner.elements["release"]))
    arguments = {name: value for name, value in given.items() if name in AS_THE_RELEASE}
    for name in arguments.keys() & _SINGLE_VALUES if at_plan else ():
        items = arguments[name] if isinstance(arguments[name], list) else []
        arguments[name] = [item for item in items if not may_wait(owner.stack, item)]
    return arguments


def manifest_of(rendering: Expr) -> Expr:
    """All that the chart templates, as one file."""
    return unmarked(rendering.attr("manifest"))


def lasting_objects(rendering: Expr, namespace: Expr) -> Expr:
    """The ``key`` of each object of those kinds, and whether Helm leaves it in place, as ``kept``."""
    body, head, item, found = map(variable, ("body", "head", "item", "found"))
    kinds = "|".join(LASTING_KINDS)
    # An uninstall does not look at the annotations of a List's items.
    is_list = fn.endswith(head.attr("kind"), "List")
    # Helm deletes a hook before it makes it again, whatever its annotations say, unless that is a CRD.
    is_hook = fn.can(item.attr("metadata.annotations").at("helm.sh/hook"))
    is_crd = item.attr("kind").equals("CustomResourceDefinition")
    described = For(item, in_=only_when(is_list, head.attr("items"), [head])).to_list(
        {"key": key_of(item, namespace), "kept": choose(is_hook, is_crd, ~is_list & is_kept(item))}
    )
    may_have_one = matches(rf"kind\W+(?:{kinds})\b", body)
    objects = For(body, in_=bodies_in(manifest_of(rendering)), where=may_have_one)
    is_lasting = matches(f"^(?:core|apiextensions.k8s.io)/(?:{kinds})/", found.attr("key"))
    every = fn.flatten(objects.to_list(from_head(body, head, described, [])))
    return For(found, in_=every, where=is_lasting).to_list(found)


def is_kept(kube_object: Expr) -> Expr:
    return fn.try_(kube_object.attr("metadata.annotations").at(KEEP_ANNOTATION).equals(KEEP), False)


def not_kept(objects: Expr) -> Expr:
    """The keys of those that Helm would delete."""
    found = variable("found")
    return fn.distinct(For(found, in_=objects, where=~found.attr("kept")).to_list(found.attr("key")))
