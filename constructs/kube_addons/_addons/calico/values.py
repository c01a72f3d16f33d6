"""The typed part of the tigera-operator chart's values."""

import ipaddress
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Literal, get_args

from ..._options import checks
from ..._options.errors import ConfigError, located
from ..._options.mappings import present
from ..._options.tokens import is_token
from ..._terraform.templates import Computed

KubernetesProvider = Literal["EKS", "GKE", "AKS", "OpenShift", "DockerEnterprise", "RKE2", "TKG", "Kind"]
Cni = Literal["Calico", "GKE", "AmazonVPC", "AzureVNET"]
Encapsulation = Literal["IPIP", "IPIPCrossSubnet", "VXLAN", "VXLANCrossSubnet", "None"]


@dataclass(frozen=True, kw_only=True)
class IpPool:
    """Addresses for Pods. What is left out, the operator chooses."""

    cidr: str
    name: str | None = None
    encapsulation: Encapsulation | None = None
    nat_outgoing: bool | None = None
    block_size: int | None = None
    node_selector: str | None = None

    def _network(self) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
        if is_token(self.cidr):
            return None
        checks.matches("cidr", self.cidr, r"[0-9a-fA-F.:]+/\d+", "a CIDR such as '192.168.0.0/16'")
        try:
            interface = ipaddress.ip_interface(self.cidr)
        except ValueError:
            checks.refuse("cidr", self.cidr, "a CIDR such as '192.168.0.0/16'")
        if interface.ip != interface.network.network_address:
            checks.refuse("cidr", self.cidr, f"the network's own address, '{interface.network}'")
        return interface.network

    def _values(self) -> dict[str, Any]:
        if self.encapsulation is not None:
            checks.one_of("encapsulation", self.encapsulation, get_args(Encapsulation))
        if self.nat_outgoing is not None:
            checks.flag("nat_outgoing", self.nat_outgoing)
        if self.node_selector is not None:
            checks.text("node_selector", self.node_selector)
        if self.name is not None:
            checks.dns_name("name", self.name)
        if network := self._network():
            bits = network.max_prefixlen
            block_size = bits - 6 if self.block_size is None else self.block_size
            checks.integer("block_size", block_size, bits - 12, bits)
            if not is_token(block_size) and network.prefixlen > block_size:
                raise ConfigError(f"{self.cidr} is smaller than one /{block_size} block; raise block_size.")
            if network.version == 6 and str(self.encapsulation).startswith("IPIP"):
                checks.refuse("encapsulation", self.encapsulation, "VXLAN, VXLANCrossSubnet or None for IPv6")
        return present(
            cidr=self.cidr,
            name=self.name,
            encapsulation=self.encapsulation,
            natOutgoing={True: "Enabled", False: "Disabled", None: None}[self.nat_outgoing],
            blockSize=self.block_size,
            nodeSelector=self.node_selector,
        )


def typed_values(
    *,
    kubernetes_provider: str | None,
    cni: str | None,
    ip_pools: Sequence[IpPool],
    registry: str | None,
    manage_crds: bool,
) -> dict[str, Any]:
    if kubernetes_provider is not None:
        checks.one_of("kubernetes_provider", kubernetes_provider, get_args(KubernetesProvider))
    if cni is not None:
        checks.one_of("cni", cni, get_args(Cni))
    if registry is not None:
        checks.registry("registry", registry)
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
        return Computed(f'format("%s/{path}", trimsuffix({{}}, "/"))', registry)
    return f"{registry.rstrip('/')}/{path}"


def _pools(ip_pools: Sequence[IpPool]) -> list[dict[str, Any]]:
    checks.sequence("ip_pools", ip_pools, IpPool)
    values = []
    for index, pool in enumerate(ip_pools):
        with located(f"ip_pools[{index}]"):
            values.append(pool._values())
    for first, second in combinations(filter(None, (pool._network() for pool in ip_pools)), 2):
        if first.version == second.version and first.overlaps(second):
            raise ConfigError(f"the IP pools {first} and {second} overlap; use ranges that are apart.")
    return values
