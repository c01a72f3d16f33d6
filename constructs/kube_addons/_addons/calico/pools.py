"""Stops a plan that takes an IP pool away. The operator would delete it, though Pods have addresses in it."""

from collections.abc import Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData

from ..._apply.lookups import can_look_up, look_up
from ..._apply.owner import Owner
from ..._charts.values import Layer
from ..._terraform.expressions import SELF, Expr, For, choose, fn, unmarked, variable
from ..._terraform.memory import remembered
from ..._terraform.specs import Block
from ..._terraform.templates import none_listed

_POOLS = "calicoNetwork.ipPools"


def guard_pools(owner: Owner, layers: Sequence[Layer], retired: Sequence[str]) -> Sequence[Block]:
    """``layers`` are the release's values. With no pool in them, Helm leaves those alone that the operator chose."""
    naming_pools = [layer for layer in layers if "ipPools" in layer.to_json()]
    readable = [owner.hold(layer) for layer in layers if layer in naming_pools or layer.has_token]
    given = owner.local("given_pools", _pools_by_layer(readable))
    wanted = owner.local("pools", fn.try_(fn.reverse(given).at(0), []))
    allowed = fn.concat(wanted, [owner.expression(cidr) for cidr in retired])
    # A cluster has one Calico, whose pools outlast a release.
    name = owner.inventory.blocks.name_of("ip_pools")
    if naming_pools or retired:
        guards = [owner.declare("pools", TerraformData(input=wanted), name=name)]
    else:
        # The record stands still from the moment that the last pool leaves the app.
        guards = [
            owner.declare(
                "pools", remembered(wanted, only_if=[_none_lost(owner, SELF.attr("input"), allowed)]), name=name
            )
        ]
    if (readable or retired) and can_look_up(owner, "whether a pool in use is taken away"):
        installation = look_up(owner, "installation", crd="installations.operator.tigera.io", name="default")
        live = fn.try_(_cidrs(installation.attr(f"spec.{_POOLS}")), [])
        replaced = owner.local("live_pools", live if retired else choose(fn.length(given).above(0), live, []))
        check = TerraformData(lifecycle={"precondition": [_none_lost(owner, replaced, allowed)]})
        guards.append(owner.declare("pools_check", check))
    return guards


def _pools_by_layer(layers: Sequence[Expr]) -> Expr:
    """The CIDRs of each layer that sets the pools, which Helm takes from the last one."""
    layer = variable("layer")
    pools = fn.yamldecode(unmarked(layer)).attr(f"installation.{_POOLS}")
    return For(layer, in_=layers, where=fn.can(pools)).to_list(fn.try_(_cidrs(pools), []))


def _cidrs(pools: Expr) -> Expr:
    pool = variable("pool")
    return For(pool, in_=pools).to_list(pool.attr("cidr"))


def _none_lost(owner: Owner, before: Expr, allowed: Expr) -> Condition:
    lost = fn.sort(fn.setsubtract(before, allowed))
    return none_listed(
        lost,
        "The operator would delete the IP pool ",
        ', in which Pods may be running. First deploy it with node_selector="!all()" beside a new pool, ',
        "and restart the Pods. ",
        f"Then add to {owner.inner_path}:\n",
        "  retired_ip_pools=",
        fn.jsonencode(lost),
    )
