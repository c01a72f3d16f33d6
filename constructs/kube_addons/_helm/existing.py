"""Stops a plan in which Helm would delete what an earlier release made, and which no rendering shows.

That release may have come from the Helm CLI, from a bare resource, or from this add-on under the policy DESTROY.
"""

from kube_addons_providers.arguments import Condition
from kube_addons_providers.kubernetes_lookups import DataResources

from .._apply.lookups import can_look_up, once_reachable, provider_of
from .._apply.owner import Owner
from .._terraform.blocks import reference
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, choose, fn, string, variable
from .._terraform.memory import NONCE, remembered
from .._terraform.templates import condition, template
from .documents import key_of
from .release import Release
from .rendering import KEEP, KEEP_ANNOTATION, LASTING_KINDS, is_kept

_CLAIM = "PersistentVolumeClaim"
_ITEM = variable("item")


def nothing_lost(owner: Owner, release: Release, *, staying: Expr, crds: Expr) -> list[Condition]:
    """Both list keys: of what the chart and the add-on hold, and of the CRDs that the add-on takes from the chart."""
    if not can_look_up(owner, "what a release that is taken over would lose"):
        return []
    namespace = owner.expression(release.namespace)
    own = string(namespace, "/", owner.expression(release.name))
    live = owner.local("unkept", _not_kept(_made_by_helm(owner, namespace), namespace))
    is_own, key = _ITEM.attr("release").equals(own), _ITEM.attr("key")
    dropped = For(_ITEM, in_=live, where=is_own & ~fn.contains(fn.concat(staying, crds), key))
    foreign = For(_ITEM, in_=live, where=~is_own & fn.contains(crds, key))
    return [
        _none_dropped(owner, owner.local("dropped", dropped.to_list(_command_to_keep(namespace)))),
        _none_foreign(owner, owner.local("foreign_crds", foreign.to_list(_ITEM))),
    ]


def _made_by_helm(owner: Owner, namespace: Expr) -> Expr:
    """Only the first plan under each policy reads them, since all that is read goes into the state."""
    owner.helpers.add("policy")
    record = owner.declare("policy", remembered(NONCE, until_changed=[template(owner.removal.value)]))
    is_first = owner.local("is_first_plan", reference(record).attr("input").equals(NONCE))
    kind, version, found = variable("kind"), variable("version"), variable("found")
    lookup = DataResources(
        for_each=For(kind, version, in_=LASTING_KINDS, where=is_first).to_map(kind, version),
        api_version=string(EACH_VALUE, owner.inventory.connection.empty_once_connected),
        kind=EACH_KEY,
        namespace=choose(EACH_KEY.equals(_CLAIM), namespace, None),
        label_selector=template("app.kubernetes.io/managed-by=Helm"),
    )
    lookups = owner.declare("made_by_helm", lookup, provider=provider_of(owner), depends_on=once_reachable(owner))
    return fn.flatten(For(found, in_=reference(lookups)).to_list(found.attr("objects")))


def _not_kept(objects: Expr, namespace: Expr) -> Expr:
    """The ``key``, ``kind`` and ``name`` of each, and its ``release`` as ``namespace/name``."""
    annotations = _ITEM.attr("metadata.annotations")
    release = string(annotations.at("meta.helm.sh/release-namespace"), "/", annotations.at("meta.helm.sh/release-name"))
    facts = {"key": key_of(_ITEM, namespace), "kind": _ITEM.attr("kind"), "name": _ITEM.attr("metadata.name")}
    return For(_ITEM, in_=objects, where=fn.can(release) & ~is_kept(_ITEM)).to_list({**facts, "release": release})


def _command_to_keep(namespace: Expr) -> Expr:
    target = string(fn.lower(_ITEM.attr("kind")), " ", _ITEM.attr("name"))
    place = choose(_ITEM.attr("kind").equals(_CLAIM), string(" -n ", namespace), "")
    return string("  kubectl annotate ", target, place, f" {KEEP_ANNOTATION}={KEEP} --overwrite")


def _none_dropped(owner: Owner, commands: Expr) -> Condition:
    return condition(
        fn.length(commands).equals(0),
        f"The release of {owner.inner_path} holds more than its chart does now, and Helm would delete that. ",
        "To keep it, first run:\n",
        fn.join("\n", commands),
    )


def _none_foreign(owner: Owner, crds: Expr) -> Condition:
    return condition(
        fn.length(crds).equals(0),
        *("The CRDs ", fn.join(", ", crds.splat("name")), " belong to the release "),
        fn.join(", ", fn.distinct(crds.splat("release"))),
        f", whose uninstall would delete them. If {owner.inner_path} is to take that release over, give it that ",
        "namespace and release_name. Otherwise pass manage_crds=False.",
    )
