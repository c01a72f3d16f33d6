"""Cilium, as the cluster's network."""

from collections.abc import Sequence
from ipaddress import ip_network
from typing import Annotated, Literal, Unpack

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, ConfigError, HelmChart, Toleration, checked

Ipam = Literal["cluster-pool", "kubernetes", "eni"]
Cidr = Annotated[str, ip_network, "a network's own CIDR, such as '10.244.0.0/16'"]
Host = Annotated[str, r"[-\w.]+|[0-9a-fA-F:]+", "a name or an address, with no scheme or port"]


class Cilium(ChartAddon):
    """See docs/catalogue.md. Its operator makes its CRDs.

    Args:
        pod_cidrs: IPv4, IPv6 or both, for the ``cluster-pool``. The chart's own is 10.0.0.0/8.
        api_server_host: Without kube-proxy, Cilium cannot reach the API server by its Service.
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
                "ipv4.enabled": bool(v4) if v6 else None,
                "ipv6.enabled": bool(v6) or None,
                "kubeProxyReplacement": kube_proxy_replacement,
                "k8sServiceHost": api_server_host,
                "k8sServicePort": api_server_host and api_server_port,
                # The chart templates the namespace cilium-secrets.
                "secretsNamespaceAnnotations": {"helm.sh/resource-policy": "keep"},
            }
        )
