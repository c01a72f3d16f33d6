"""Cilium, as the cluster's network."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_network
from typing import Annotated, Literal, Unpack

from constructs import Construct

from kube_addons import (
    ChartAddon,
    ChartOptions,
    ConfigError,
    FixedSetting,
    HelmChart,
    ServiceAccountValues,
    Toleration,
    checked,
)

Ipam = Literal["cluster-pool", "kubernetes", "eni"]
Cidr = Annotated[str, ip_network, "a network's own CIDR, such as '10.244.0.0/16'"]
Host = Annotated[str, r"[-\w.]+|[0-9a-fA-F:]+", "a name or an address, with no scheme or port"]


def _in_config(key: str, reason: str, *, may_grow: bool = False) -> FixedSetting:
    return FixedSetting(
        name=key,
        kind="v1/ConfigMap",
        selector="metadata.name=cilium-config",
        live=f'[{{,]"{key}":"([^"]*)"',
        wanted=f'\n  {key}: +"?([^"\n]*)',
        reason=f"{reason} Set the add-on's options or values to what the cluster has.",
        may_change="by-appending" if may_grow else "never",
    )


_ADDRESSES = "Running Pods would keep addresses that the network no longer routes."
_FIXED = (
    _in_config("ipam", _ADDRESSES),
    *(_in_config(f"cluster-pool-{family}-cidr", _ADDRESSES, may_grow=True) for family in ("ipv4", "ipv6")),
    *(_in_config(f"cluster-pool-{family}-mask-size", _ADDRESSES, may_grow=True) for family in ("ipv4", "ipv6")),
    *(
        _in_config(key, "Nodes could not reach each other during the rollout.")
        for key in ("routing-mode", "tunnel-protocol")
    ),
    *(_in_config(key, "Every Pod's security identity would change.") for key in ("cluster-name", "cluster-id")),
    *(
        _in_config(f"enable-{kind}", "Traffic would no longer be encrypted.", may_grow=True)
        for kind in ("ipsec", "wireguard")
    ),
    _in_config("kube-proxy-replacement", "Open connections would break, and without kube-proxy so would Services."),
    FixedSetting(
        name="minor-version",
        kind="apps/v1/DaemonSet",
        selector="metadata.name=cilium",
        live=r'"image":"[^"@]*:v1\.(\d+)\.',
        wanted=r'(?s)\n +- name: cilium-agent\n +image: "?[^"@\n]*:v1\.(\d+)\.',
        reason="Cilium upgrades by one minor version at a time. Deploy each version in between.",
        may_change="by-one",
    ),
)


class Cilium(ChartAddon):
    """Installs Cilium as the cluster's network. The cluster's other add-ons wait for it.

    Example::

        Cilium(stack, "network", cluster=cluster, pod_cidrs=["10.244.0.0/16"])

    A plan stops if it would change how a running network gives out addresses or routes them, or skip a minor version.

    Args:
        ipam: Where Pods get their addresses from.
        pod_cidrs: IPv4 ranges, IPv6 ranges or both, for the ``cluster-pool``. The chart's own is 10.0.0.0/8. You can
            add a range at the end later.
        kube_proxy_replacement: Let Cilium handle Services, on a cluster without kube-proxy.
        api_server_host: The API server's own address, which Cilium needs if there is no kube-proxy.
        api_server_port: The port of that address.
        operator_replicas: There are two by default, each on a node of its own. Pass 1 for a cluster of one node.
        options: The ``ChartOptions``, such as ``cluster``, ``version`` and ``values``.
    """

    CHART = HelmChart.repository("https://helm.cilium.io", "cilium")
    VERSION = "1.20.0"
    NAMESPACE = "kube-system"
    POD_SECURITY = "privileged"
    IMAGES = {
        "image.repository": "cilium/cilium",
        "operator.image.repository": "cilium/operator",
        "envoy.image.repository": "cilium/cilium-envoy",
    }
    PULL_SECRETS = "imagePullSecrets"
    RESOURCES = "resources"
    PODS = ("operator.",)
    SERVICE_ACCOUNT = ServiceAccountValues(
        name="serviceAccounts.operator.name",
        annotations="serviceAccounts.operator.annotations",
        pod_labels="operator.podLabels",
        default_name="cilium-operator",
    )
    TOLERATIONS = (
        Toleration(key="node-role.kubernetes.io/control-plane"),
        Toleration(key="node-role.kubernetes.io/master"),
        Toleration(key="node.kubernetes.io/not-ready"),
        Toleration(key="node.cloudprovider.kubernetes.io/uninitialized"),
    )

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        ipam: Ipam = "cluster-pool",
        pod_cidrs: Sequence[Cidr] = (),
        kube_proxy_replacement: bool = False,
        api_server_host: Host | None = None,
        api_server_port: int = 443,
        operator_replicas: int | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        if pod_cidrs and ipam != "cluster-pool":
            raise ConfigError(f"{self.node.path}: pod_cidrs has no effect with ipam={ipam!r}; drop one.")
        if kube_proxy_replacement and api_server_host is None:
            raise ConfigError(f"{self.node.path}: kube_proxy_replacement needs api_server_host; pass it.")
        self.claim(self.POD_NETWORK)
        v4, v6 = ([cidr for cidr in pod_cidrs if (":" in cidr) == is_v6] for is_v6 in (False, True))
        self.install(
            {
                "ipam.mode": ipam,
                "eni.enabled": ipam == "eni" or None,
                "ipam.operator.clusterPoolIPv4PodCIDRList": v4 or None,
                "ipam.operator.clusterPoolIPv6PodCIDRList": v6 or None,
                "ipam.operator.clusterPoolIPv4MaskSize": _node_mask(v4, 24),
                "ipam.operator.clusterPoolIPv6MaskSize": _node_mask(v6, 120),
                "ipv4.enabled": bool(v4) if v6 else None,
                "ipv6.enabled": bool(v6) or None,
                "kubeProxyReplacement": kube_proxy_replacement,
                "k8sServiceHost": api_server_host,
                "k8sServicePort": api_server_host and api_server_port,
                "operator.replicas": operator_replicas,
                # Cilium reads its settings only as it starts.
                "rollOutCiliumPods": True,
                "operator.rollOutPods": True,
                "envoy.rollOutPods": True,
                # The chart templates the namespace cilium-secrets.
                "secretsNamespaceAnnotations": {"helm.sh/resource-policy": "keep"},
            },
            fixed=_FIXED,
        )


def _node_mask(cidrs: Sequence[str], usual: int) -> int | None:
    """The operator crashes if a range would hold more than 2 ** 16 blocks for nodes."""
    # A Terraform value is no network yet.
    with suppress(ValueError):
        if cidrs and (mask := ip_network(cidrs[0]).prefixlen + 16) < usual:
            return mask
    return None
