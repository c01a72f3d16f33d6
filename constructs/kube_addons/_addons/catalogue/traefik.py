"""Traefik, as an ingress controller and a Gateway."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Unpack

from constructs import Construct

from kube_addons import CertManager, ChartAddon, ChartOptions, ConfigError, GatewayApi, HelmChart, checked

ServiceType = Literal["LoadBalancer", "NodePort", "ClusterIP"]


@dataclass(frozen=True, kw_only=True)
class Gateway:
    """It listens for HTTP, and with a ``tls_secret`` or a ``cluster_issuer`` for HTTPS too."""

    hostname: Annotated[str, r"(?:\*\.)?[-a-z0-9]+(?:\.[-a-z0-9]+)*", "a name such as '*.example.com'"] | None = None
    tls_secret: str | None = None
    """In Traefik's namespace."""
    cluster_issuer: str | None = None
    """Has cert-manager fill that Secret with a certificate for the hostname."""
    routes_from: Literal["All", "Same"] = "All"
    """The namespaces whose routes may use it."""


class Traefik(ChartAddon):
    """See docs/catalogue.md."""

    CHART = HelmChart.oci("oci://ghcr.io/traefik/helm/traefik", mirror=True)
    VERSION = "41.3.0"
    NAMESPACE = "traefik"
    IMAGES = {"image.registry": "library"}
    PULL_SECRETS = "deployment.imagePullSecrets"
    RESOURCES = "resources"
    PODS = ("",)

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        service_type: ServiceType = "LoadBalancer",
        service_annotations: Mapping[str, str] | None = None,
        replicas: int | None = None,
        gateway: Gateway | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        values: dict[str, object] = {
            "service.spec.type": service_type,
            "service.annotations": service_annotations,
            "deployment.replicas": replicas,
        }
        if gateway is None:
            self.install(values)
            return
        self.require(GatewayApi, "gateway")
        self.claim("Traefik's Gateway class")
        secret = gateway.tls_secret or (gateway.cluster_issuer and f"{options.get('release_name', 'traefik')}-gateway")
        certificates = [self._certificate(gateway, secret)] if secret and gateway.cluster_issuer else []
        self.install(values | _gateway_values(gateway, secret), needs=certificates)

    def _certificate(self, gateway: Gateway, secret: str) -> dict[str, Any]:
        if gateway.hostname is None:
            raise ConfigError(f"{self.node.path}: gateway.cluster_issuer needs a hostname to certify; pass one.")
        self.require(CertManager, "gateway.cluster_issuer")
        issuer = {"kind": "ClusterIssuer", "name": gateway.cluster_issuer}
        spec = {"secretName": secret, "dnsNames": [gateway.hostname], "issuerRef": issuer}
        return {"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": secret}, "spec": spec}


def _gateway_values(gateway: Gateway, secret: str | None) -> dict[str, object]:
    listener = {"hostname": gateway.hostname or "", "namespacePolicy": {"from": gateway.routes_from}}
    https = {**listener, "port": 8443, "protocol": "HTTPS", "certificateRefs": [{"name": secret}]}
    return {
        "providers.kubernetesGateway.enabled": True,
        "gateway.listeners.web": listener,
        "gateway.listeners.websecure": https if secret else None,
    }
