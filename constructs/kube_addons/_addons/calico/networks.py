"""The combinations of cloud, CNI and pools that the operator refuses. Helm would succeed, and Calico never start."""

import re
from collections.abc import Sequence

from ..._charts.values import Layer
from ..._options import checks
from ..._options.errors import ConfigError, located
from ..._options.tokens import is_token
from .values import IpPool

_CLOUD_CNIS = {"EKS": "AmazonVPC", "GKE": "GKE", "AKS": "AzureVNET"}
_FIRST_WITH_POOL_NAMES = (3, 28)

# Raw values that hold one of these may change the outcome, and are the user's to get right.
_DECIDING_VALUES = r"\b(?:bgp|clusterRoutingMode|cni|ipPools|kubernetesProvider)\b"


def check_network(
    provider: str | None, cni: str | None, pools: Sequence[IpPool], *, raw_values: Sequence[Layer]
) -> None:
    may_differ = (layer.has_token or re.search(_DECIDING_VALUES, layer.to_json()) for layer in raw_values)
    if is_token(provider) or is_token(cni) or any(may_differ):
        return
    clouds_own = _CLOUD_CNIS.get(provider or "")
    if provider is not None and cni not in (None, "Calico", clouds_own):
        checks.refuse("cni", cni, f"{' or '.join(filter(None, ('Calico', clouds_own)))} with {provider}")
    for index, pool in enumerate(pools):
        with located(f"ip_pools[{index}]"):
            _check_pool(pool, provider, cni or clouds_own)


def _check_pool(pool: IpPool, provider: str | None, cni: str | None) -> None:
    if cni not in (None, "Calico"):
        for option, allowed in (("encapsulation", "None"), ("node_selector", "all()")):
            if (value := getattr(pool, option)) not in (None, allowed) and not is_token(value):
                raise ConfigError(f"{option} is {value!r}, but the network is {cni}'s; drop it, or pass cni='Calico'.")
    elif provider == "EKS" and not is_token(pool.encapsulation) and "VXLAN" not in str(pool.encapsulation):
        checks.refuse("encapsulation", pool.encapsulation, "VXLAN or VXLANCrossSubnet, since BGP is off on EKS")


def check_pool_names(version: str, pools: Sequence[IpPool]) -> None:
    if tuple(map(int, version.removeprefix("v").split(".")[:2])) >= _FIRST_WITH_POOL_NAMES:
        return
    for index, pool in enumerate(pools):
        if pool.name is not None:
            raise ConfigError(f"ip_pools[{index}]: Calico {version} has no pool names; drop it, or use v3.28 or later.")
