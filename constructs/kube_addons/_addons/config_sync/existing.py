"""Stops a RootSync from taking over one that syncs from somewhere else, or from leaving its own behind."""

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from ..._kube.bundle import Bundle
from ..._kube.lookups import can_look_up, look_up
from ..._kube.root_sync import (
    FIRST_NAME,
    FIRST_NAMESPACE,
    folder_name,
    is_ours_or_absent,
    pin_name,
    repository_name,
    same_source,
)
from ..._kube.yaml.writer import to_yaml_template
from ..._terraform.expressions import Expr, fn, literal, string, unmarked
from .shared import NAMESPACE

# In a spec, where each kind of source stands, and where its folder does.
_PLACES = (("git.repo", "git.dir"), ("oci.image", "oci.dir"), ("helm.repo", "helm.chart"))
_NOTHING = "nothing"


def guard_root(sync: Bundle, *, take_over: bool) -> list[Element]:
    site, (root,) = sync.site, sync.local_objects
    name = root["metadata"]["name"]
    guards = [
        pin_name(site, "RootSync", NAMESPACE, name, "kubectl delete rootsync ", FIRST_NAME, " -n ", FIRST_NAMESPACE)
    ]
    if take_over or not can_look_up(site, "whether the cluster syncs from somewhere else"):
        return guards
    crd = "rootsyncs.configsync.gke.io"
    live = look_up(site, "live_root", crd=crd, name=site.expression(name), namespace=literal(NAMESPACE))
    source = site.local("live_sync", _describe(live.attr("spec")))
    wanted = _describe(fn.yamldecode(site.hold(to_yaml_template(root["spec"], site.hold))))
    check = same_source(
        site,
        f"RootSync {name}",
        is_ours=site.local("root_is_ours", is_ours_or_absent(live, sync) | source.equals(_NOTHING)),
        live=source,
        wanted=site.local("wanted_sync", unmarked(wanted)),
    )
    return [*guards, site.declare("root_check", TerraformData(lifecycle={"precondition": [check]}))]


def _describe(spec: Expr) -> Expr:
    found = (
        string(folder_name(fn.try_(spec.attr(folder), ".")), " of ", repository_name(spec.attr(source)))
        for source, folder in _PLACES
    )
    return fn.try_(*found, _NOTHING)
