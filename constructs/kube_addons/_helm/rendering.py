"""Renders a release's chart at plan time, with no cluster, and reads what is in it."""

from collections.abc import Sequence

from kube_addons_providers.helm_template import DataTemplate
from kube_addons_providers.values import Value, to_json

from .._apply.owner import Owner
from .._objects.applications import SYNC_OPTIONS
from .._objects.identity import JOB_KEY
from .._options.mappings import present
from .._terraform.blocks import reference
from .._terraform.expressions import Expr, For, choose, fn, matches, only_when, unmarked, variable
from .._terraform.resolving import may_wait
from .._terraform.templates import optional_template, template
from .documents import bodies_in, from_head, key_of
from .late import LastSteps
from .options import USUAL_APIS
from .release import Release

KEEP_ANNOTATION, KEEP = "helm.sh/resource-policy", "keep"
OBJECT = variable("object")
"""Stands for one item of what ``objects_in`` gives."""

_SINGLE_VALUES = ("set", "set_list", "set_sensitive")
AS_THE_RELEASE = (
    *("name", "namespace", "chart", "repository", "version", "devel", "dependency_update", "disable_webhooks"),
    *("keyring", "verify", *_SINGLE_VALUES),
)
# A Deployment may lack a quarter of its Pods by default, which from four replicas on is at least one.
_MAY_LACK_PODS = r"""maxUnavailable"?: *["']?[1-9]|replicas"?: *(?:[4-9]|\d\d)"""


def render(
    owner: Owner,
    id: str,
    release: Release,
    layers: Sequence[Value],
    *,
    count: Expr | None = None,
    at_plan: bool = True,
) -> Expr:
    """The data source follows what the user sets on the release.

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
    owner.inventory.parts.of(LastSteps).append(
        lambda: rendering.more.update(_as_the_release(owner, release, at_plan=at_plan))
    )
    return reference(rendering)


def _as_the_release(owner: Owner, release: Release, *, at_plan: bool) -> dict[str, object]:
    if "release" in owner.elements:
        given = owner.elements["release"].own or {}
    else:
        given = to_json(present(**identity_of(owner, release)))
    arguments = {name: value for name, value in given.items() if name in AS_THE_RELEASE}
    for name in arguments.keys() & _SINGLE_VALUES if at_plan else ():
        items = arguments[name] if isinstance(arguments[name], list) else []
        arguments[name] = [item for item in items if not may_wait(owner.stack, item)]
    has_stand_ins = release.write_only or (at_plan and release.has_late_values(owner))
    if release.unchecked_chart != release.chart.path and has_stand_ins:
        # The chart's schema would refuse a stand-in.
        arguments |= {"chart": release.unchecked_chart, "verify": False}
    return arguments


def identity_of(owner: Owner, release: Release) -> dict[str, Value | None]:
    """The arguments that say which release it is, and of which chart."""
    return {
        "name": template(release.name),
        "namespace": template(release.namespace),
        # A rendering of the chart takes this too, and would wait for any resource that it named directly.
        "chart": owner.through_local(release.chart.path),
        "version": optional_template(release.chart.version),
    }


def manifest_of(rendering: Expr) -> Expr:
    """All that the chart templates, as one file."""
    return unmarked(rendering.attr("manifest"))


def objects_in(manifest: Expr, namespace: Expr) -> Expr:
    """A list with a few facts about each object."""
    body, head, item = map(variable, ("body", "head", "item"))
    kind = item.attr("kind")
    # An uninstall does not look at the annotations of a List's items.
    is_list = fn.endswith(head.attr("kind"), "List")
    # Helm deletes a hook before it makes it again, whatever its annotations say, unless that is a CRD.
    is_hook = fn.can(item.attr("metadata.annotations").at("helm.sh/hook"))
    sync_options = item.attr("metadata.annotations").at(SYNC_OPTIONS)
    facts = {
        "key": key_of(item, namespace),
        "api_version": item.attr("apiVersion"),
        "is_hook": is_hook,
        "is_kept": choose(is_hook, kind.equals("CustomResourceDefinition"), ~is_list & is_kept(item)),
        "has_sync_options": fn.can(sync_options),
        "is_pruned_by_argo": ~fn.try_(fn.strcontains(sync_options, "Prune=false"), True),
        "deletes_claims": only_when(
            kind.equals("StatefulSet"), matches(r"when(?:Deleted|Scaled)\W+Delete", body), False
        ),
        "is_aggregated": only_when(kind.equals("ClusterRole"), matches("clusterRoleSelectors", body), False),
        "may_lack_pods": only_when(kind.equals("Deployment"), matches(_MAY_LACK_PODS, body), kind.equals("DaemonSet")),
    }
    described = For(item, in_=only_when(is_list, head.attr("items"), [head])).to_list(facts)
    return fn.flatten(For(body, in_=bodies_in(manifest)).to_list(from_head(body, head, described, [])))


def keys_of(objects: Expr, where: Expr | None = None) -> Expr:
    return fn.sort(fn.distinct(For(OBJECT, in_=objects, where=where).to_list(OBJECT.attr("key"))))


def versions_of(objects: Expr, where: Expr) -> Expr:
    """By its key, the apiVersion of each of those objects."""
    key, alike = variable("key"), variable("alike")
    groups = For(OBJECT, in_=objects, where=where).to_groups(OBJECT.attr("key"), OBJECT.attr("api_version"))
    return For(key, alike, in_=groups).to_map(key, alike.at(0))


IS_STEADY = ~OBJECT.attr("is_hook") & ~fn.startswith(OBJECT.attr("key"), JOB_KEY)
"""A hook or a Job may get a new name in each rendering, and no plan that lists it would be empty."""


def is_kept(kube_object: Expr) -> Expr:
    return has_annotation(kube_object, KEEP_ANNOTATION, KEEP)


def has_annotation(kube_object: Expr, name: str, value: str) -> Expr:
    return fn.try_(kube_object.attr("metadata.annotations").at(name).equals(value), False)
