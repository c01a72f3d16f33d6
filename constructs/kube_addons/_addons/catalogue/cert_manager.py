"""cert-manager and its cluster issuers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Unpack, cast

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, CloudIdentity, ConfigError, GatewayApi, HelmChart, checked

Name = Annotated[str, r"[a-z0-9](?:[-a-z0-9.]*[a-z0-9])?", "lower-case letters, digits, inner hyphens and dots"]

_LETS_ENCRYPT = "https://acme-v02.api.letsencrypt.org/directory"


class ClusterIssuer:
    @staticmethod
    def acme(
        name: str,
        *,
        email: str | None = None,
        server: str = _LETS_ENCRYPT,
        ingress_class: str | None = None,
        gateway: str | None = None,
        dns01: Mapping[str, Any] | None = None,
    ) -> "ClusterIssuer":
        """With one solver: HTTP-01 by an ingress class or a Gateway's ``namespace/name``, or cert-manager's DNS-01."""
        return _Acme(name, email, server, ingress_class, gateway, dns01)

    @staticmethod
    def self_signed(name: str) -> "ClusterIssuer":
        return _Issuer(name)

    @staticmethod
    def ca(name: str, *, secret_name: str) -> "ClusterIssuer":
        """Signs with the ``tls.crt`` and ``tls.key`` of a Secret in cert-manager's namespace."""
        return _Ca(name, secret_name)


@dataclass(frozen=True)
class _Issuer(ClusterIssuer):
    name: Name

    def spec(self) -> dict[str, Any]:
        return {"selfSigned": {}}


@dataclass(frozen=True)
class _Ca(_Issuer):
    secret_name: Name

    def spec(self) -> dict[str, Any]:
        return {"ca": {"secretName": self.secret_name}}


@dataclass(frozen=True)
class _Acme(_Issuer):
    email: Annotated[str, r"[^@\s]+@[^@\s]+", "an e-mail address"] | None
    server: Annotated[str, r"https://\S+", "the HTTPS address of an ACME directory"]
    ingress_class: Name | None
    gateway: Annotated[str, r"[-a-z0-9]+/[-a-z0-9.]+", "'namespace/name'"] | None
    dns01: Mapping[str, Any] | None

    def spec(self) -> dict[str, Any]:
        account = {"server": self.server, "privateKeySecretRef": {"name": f"{self.name}-account"}}
        return {"acme": {**account, "solvers": self.solvers(), **({"email": self.email} if self.email else {})}}

    def solvers(self) -> list[dict[str, Any]]:
        namespace, _, name = (self.gateway or "").partition("/")
        route = {"parentRefs": [{"kind": "Gateway", "namespace": namespace, "name": name}]}
        by_option: list[tuple[object, dict[str, Any]]] = [
            (self.ingress_class, {"http01": {"ingress": {"ingressClassName": self.ingress_class}}}),
            (self.gateway, {"http01": {"gatewayHTTPRoute": route}}),
            (self.dns01, {"dns01": self.dns01}),
        ]
        return [solver for option, solver in by_option if option]


class CertManager(ChartAddon):
    """See docs/catalogue.md.

    Args:
        gateway_api: Issue certificates for annotated Gateways. An issuer with a ``gateway`` turns it on too.
    """

    CHART = HelmChart.oci("oci://quay.io/jetstack/charts/cert-manager", mirror=True)
    VERSION = "v1.21.1"
    NAMESPACE = "cert-manager"
    CRD_SWITCH = "crds.enabled"
    IMAGES = {"imageRegistry": ""}
    PULL_SECRETS = "global.imagePullSecrets"
    RESOURCES = "resources"
    PODS = ("", "webhook.", "cainjector.", "startupapicheck.")

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        issuers: Sequence[ClusterIssuer] = (),
        gateway_api: bool = False,
        identity: CloudIdentity | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.claim("cert-manager")
        acme = [issuer for issuer in issuers if isinstance(issuer, _Acme)]
        for issuer in acme:
            if len(issuer.solvers()) != 1:
                raise ConfigError(f"{self.node.path}: give {issuer.name} one of ingress_class, gateway and dns01.")
        # With this on, the controller exits unless it finds the CRDs as it starts.
        if gateway_api := gateway_api or any(issuer.gateway for issuer in acme):
            self.require(GatewayApi, "gateway_api, or an issuer's gateway,")
        self.install({"config.gatewayAPI.enabled": gateway_api or None}, identity=identity)
        head = {"apiVersion": "cert-manager.io/v1", "kind": "ClusterIssuer"}
        each = cast(Sequence[_Issuer], issuers)
        self.add_objects([{**head, "metadata": {"name": issuer.name}, "spec": issuer.spec()} for issuer in each])
