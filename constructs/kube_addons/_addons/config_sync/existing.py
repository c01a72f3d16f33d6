"""Stops a take-over of a RootSync or ConfigManagement that syncs from somewhere else."""

from collections.abc import Sequence

from kube_addons_providers.builtin import TerraformData

from ..._kube.bundle import Bundle
from ..._kube.lookups import can_look_up, look_up
from ..._kube.root_sync import folder_name, is_ours_or_absent, repository_name, same_source
from ..._kube.yaml.writer import to_yaml_template
from ..._options import checks
from ..._terraform.expressions import Expr, fn, literal, string

_NOTHING = "nothing"


def guard_source(sync: Bundle, crd: str, *places: tuple[str, str], take_over: bool) -> None:
    """Each place is the paths, in the object's spec, of one kind of source and of its folder."""
    checks.flag("take_over", take_over)
    site, (wanted,) = sync.site, sync.local_objects
    if take_over or not can_look_up(site, "whether the cluster syncs from somewhere else"):
        return
    name, namespace = wanted["metadata"]["name"], wanted["metadata"].get("namespace")
    live = look_up(site, "live_root", crd=crd, name=site.expression(name), namespace=namespace and literal(namespace))
    spec = fn.yamldecode(site.hold(to_yaml_template(wanted["spec"], site.hold)))
    source, goal = site.local("live_sync", _describe(live.attr("spec"), places)), _describe(spec, places)
    check = same_source(
        site,
        f"{wanted['kind']} {name}",
        is_ours=is_ours_or_absent(live, sync) | source.equals(_NOTHING),
        live=source,
        wanted=site.local("wanted_sync", fn.nonsensitive(fn.sensitive(goal))),
    )
    sync.checks.append(site.declare("root_check", TerraformData(lifecycle={"precondition": [check]})))


def _describe(spec: Expr, places: Sequence[tuple[str, str]]) -> Expr:
    found = (
        string(folder_name(fn.try_(spec.attr(folder), ".")), " of ", repository_name(spec.attr(source)))
        for source, folder in places
    )
    return fn.try_(*found, _NOTHING)
