"""Says what Helm could delete, with all that is in it, and no plan would show."""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.elements import Element
from kube_addons_providers.kubernetes_lookups import DataResources

from .._kube.addon_site import AddonSite
from .._kube.identity import CRD_KEY
from .._kube.lookups import can_look_up, once_reachable, provider_of
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, choose, fn, literal, string, variable
from .._terraform.memory import is_new
from .._terraform.site import reference
from .._terraform.templates import Template, condition, template
from .release import Release
from .rendering import KEEP, KEEP_ANNOTATION, LASTING_KINDS, is_kept, key_of, lasting_objects, not_kept, render

_ANNOTATION = f"{KEEP_ANNOTATION}: {KEEP}"
_LOSS = "Helm would delete these, with all that is in them, if a later chart lacked them or the release went."


def nothing_at_risk(site: AddonSite, id: str, objects: Expr) -> Condition:
    """``objects`` are those of a rendering with the release's values."""
    keys = site.local(id, not_kept(objects))
    return condition(
        fn.length(keys).equals(0),
        *(f"The chart of {site.inner_path} holds ", fn.join(", ", keys), f". {_LOSS} Do one of these:\n"),
        '  - For CRDs, pass crd_switch="<the dotted value that turns them on>".\n',
        f"  - Have the chart's values annotate them with {_ANNOTATION}.\n",
        "  - Have the chart's values leave them out, and declare them in a Manifests.\n",
        "  - To let Helm delete them, pass removal=RemovalPolicy.DESTROY.",
    )


def warn_of_risk(site: AddonSite, release: Release, layers: Sequence[Template]) -> None:
    """For an add-on whose released apps have to go on planning."""
    rendering = render(site, "chart", release, layers)
    keys = site.local("at_risk", not_kept(lasting_objects(rendering, site.expression(release.namespace))))
    advice = f"Annotate them with {_ANNOTATION} in the chart, or apply them with Manifests."
    holds = fn.length(keys).equals(0)
    site.warn_unless(
        "keeps_its_objects",
        condition(holds, f"The chart of {site.inner_path} holds ", fn.join(", ", keys), f". {_LOSS} {advice}"),
    )


def nothing_dropped(site: AddonSite, release: Release, record: Element, staying: Expr) -> list[Condition]:
    """A release that is taken over may hold more than the chart does now, and its first upgrade deletes that.

    ``staying`` lists the keys of what the chart holds and what the add-on applies ahead of it.
    """
    if not can_look_up(site, "what a release that is taken over would lose"):
        return []
    found, item = variable("found"), variable("item")
    name, namespace = site.expression(release.name), site.expression(release.namespace)
    owner = [item.attr("metadata.annotations").at(f"meta.helm.sh/release-{part}") for part in ("name", "namespace")]
    key = key_of(item, namespace)
    is_lost = fn.try_(owner[0].equals(name) & owner[1].equals(namespace), False) & ~is_kept(item)
    live = fn.flatten(For(found, in_=_made_by_helm(site, record, namespace, staying)).to_list(found.attr("objects")))
    place = choose(item.attr("kind").equals("PersistentVolumeClaim"), string(" -n ", namespace), "")
    command = string(
        "  kubectl annotate ", fn.lower(item.attr("kind")), " ", item.attr("metadata.name"), place,
        f" {KEEP_ANNOTATION}={KEEP} --overwrite",
    )  # fmt: skip
    commands = site.local("dropped", For(item, in_=live, where=is_lost & ~fn.contains(staying, key)).to_list(command))
    problem = f"{site.inner_path} takes over a release that holds more than its chart does now, and Helm would delete"
    return [
        condition(fn.length(commands).equals(0), f"{problem} that. To keep it, first run:\n", fn.join("\n", commands))
    ]


def _made_by_helm(site: AddonSite, record: Element, namespace: Expr, staying: Expr) -> Expr:
    """Only the release's first plan reads them, and leaves out its own CRDs, since all that is read is in the state."""
    entry, key, kind, version = map(variable, ("entry", "key", "kind", "version"))
    is_first = fn.anytrue(For(entry, in_=reference(record)).to_list(is_new(entry.attr("input.since"))))
    own_crds = For(key, in_=staying, where=fn.startswith(key, CRD_KEY))
    others = fn.join(",", own_crds.to_list(string("metadata.name!=", fn.trimprefix(key, CRD_KEY))))
    kinds = For(kind, version, in_=LASTING_KINDS, where=site.local("is_first_plan", is_first)).to_map(kind, version)
    lookup = DataResources(
        for_each=kinds,
        api_version=string(EACH_VALUE, site.guards.empty_once_connected),
        kind=EACH_KEY,
        namespace=choose(EACH_KEY.equals("PersistentVolumeClaim"), namespace, None),
        label_selector=template("app.kubernetes.io/managed-by=Helm"),
        field_selector=choose(EACH_VALUE.equals("v1"), literal(""), site.local("other_crds", others)),
    )
    return reference(site.declare("made_by_helm", lookup, provider=provider_of(site), depends_on=once_reachable(site)))
