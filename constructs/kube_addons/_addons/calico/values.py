"""The typed part of the tigera-operator chart's values."""

import ipaddress
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal

from ..._objects.yaml.writer import Computed
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.kinds import DnsName
from ..._options.mappings import present
from ..._options.tokens import is_token
from ..._terraform.expressions import fn

KubernetesProvider = Literal["EKS", "GKE", "AKS", "OpenShift", "DockerEnterprise", "RKE2", "TKG", "Kind"]
Cni = Literal["Calico", "GKE", "AmazonVPC", "AzureVNET"]
Encapsulation = Literal["IPIP", "IPIPCrossSubnet", "VXLAN", "VXLANCrossSubnet", "None"]


@dataclass(frozen=True, kw_only=True)
class IpPool:
    """Addresses for Calico's Pods. The operator chooses what you leave out.

    Example::

        IpPool(cidr="192.168.0.0/16", encapsulation="VXLAN", nat_outgoing=True)

    Args:
        cidr: The range, which may not overlap another pool's.
        name: The pool's name, from Calico v3.28 on.
        encapsulation: How packets travel between nodes.
        nat_outgoing: Give packets that leave the pool the node's address.
        block_size: The prefix length of the blocks that nodes get.
        node_selector: The nodes that use the pool, in Calico's own syntax.
    """

    cidr: str
    name: DnsName | None = None
    encapsulation: Encapsulation | None = None
    nat_outgoing: bool | None = None
    block_size: int | None = None
    node_selector: str | None = None

    def _check_together(self) -> None:
        if network := _network(self):
            bits = network.max_prefixlen
            block_size = bits - 6 if self.block_size is None else self.block_size
            checks.integer("block_size", block_size, bits - 12, bits)
            if not is_token(block_size) and network.prefixlen > block_size:
                raise ConfigError(f"{self.cidr} is smaller than one /{block_size} block; raise block_size.")
            if network.version == 6 and str(self.encapsulation).startswith("IPIP"):
                checks.refuse("encapsulation", self.encapsulation, "VXLAN, VXLANCrossSubnet or None for IPv6")


def typed_values(
    *,
    kubernetes_provider: str | None,
    cni: str | None,
    ip_pools: Sequence[IpPool | Mapping[str, Any]],
    registry: str | None,
    manage_crds: bool,
) -> dict[str, Any]:
    pools = _pools(ip_pools)
    installation = present(
        kubernetesProvider=kubernetes_provider,
        cni=cni and {"type": cni},
        calicoNetwork={"ipPools": pools} if pools else None,
        registry=registry and _under(registry, ""),
    )
    return present(
        installation=installation or None,
        tigeraOperator=registry and {"registry": registry.rstrip("/")},
        calicoctl={"image": _under(registry, "calico/ctl")}
        if registry and kubernetes_provider == "OpenShift"
        else None,
        # The operator would otherwise write the same CRDs as a second owner.
        manageCRDs=False if manage_crds else None,
    )


def _under(registry: str, path: str) -> str | Computed:
    if is_token(registry):
        return Computed(lambda value: fn.format(f"%s/{path}", fn.trimsuffix(value, "/")), registry)
    return f"{registry.rstrip('/')}/{path}"


def _pools(ip_pools: Sequence[IpPool | Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    typed = [pool for pool in ip_pools if isinstance(pool, IpPool)]
    for first, second in combinations(filter(None, map(_network, typed)), 2):
        if first.version == second.version and first.overlaps(second):
            raise ConfigError(f"the IP pools {first} and {second} overlap; use ranges that are apart.")
    return [_pool_values(pool) if isinstance(pool, IpPool) else pool for pool in ip_pools]


def _pool_values(pool: IpPool) -> dict[str, Any]:
    return present(
        cidr=pool.cidr,
        name=pool.name,
        encapsulation=pool.encapsulation,
        natOutgoing={True: "Enabled", False: "Disabled", None: None}[pool.nat_outgoing],
        blockSize=pool.block_size,
        nodeSelector=pool.node_selector,
    )


def _network(pool: IpPool) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    if is_token(pool.cidr):
        return None
    checks.matches("cidr", pool.cidr, r"[0-9a-fA-F.:]+/\d+", "a CIDR such as '192.168.0.0/16'")
    try:
        interface = ipaddress.ip_interface(pool.cidr)
    except ValueError:
        checks.refuse("cidr", pool.cidr, "a CIDR such as '192.168.0.0/16'")
    if interface.ip != interface.network.network_address:
        checks.refuse("cidr", pool.cidr, f"the network's own address, '{interface.network}'")
    return interface.network
