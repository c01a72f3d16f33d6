"""ExternalDNS, which keeps DNS records for Services, Ingresses and routes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Unpack

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, ConfigError, FixedSetting, GatewayApi, HelmChart, WriteOnly, checked

Domain = Annotated[str, r"\.?[-\w]+(?:\.[-\w]+)*\.?", "a domain such as 'example.com'"]
Policy = Literal["create-only", "upsert-only", "sync"]

# ExternalDNS watches these at v1alpha2, which only the Gateway API's experimental channel serves.
_EXPERIMENTAL_SOURCES = ("gateway-tcproute", "gateway-tlsroute", "gateway-udproute")


class DnsProvider:
    """Where ``ExternalDns`` keeps its records.

    Example::

        DnsProvider.route53(zone_ids=["Z0123456789ABC"])
    """

    @staticmethod
    def route53(*, zone_ids: Sequence[str] = ()) -> "DnsProvider":
        """Amazon Route 53. With ``zone_ids``, the add-on and the role that it makes can change only those zones."""
        return _Route53("aws", zone_ids)

    @staticmethod
    def google(*, project: str) -> "DnsProvider":
        """Google Cloud DNS in that project."""
        return _Google("google", project)

    @staticmethod
    def azure(*, subscription_id: str, resource_group: str) -> "DnsProvider":
        """Azure DNS in that resource group. It signs in by the add-on's ``identity``."""
        return _Azure("azure", subscription_id, resource_group)

    @staticmethod
    def cloudflare(*, api_token: str | WriteOnly) -> "DnsProvider":
        """Cloudflare. The token goes into a Secret, which ExternalDNS reads only as it starts."""
        return _Cloudflare("cloudflare", api_token)

    @staticmethod
    def other(name: str) -> "DnsProvider":
        """Any provider that ExternalDNS knows by this name. Its settings go in the add-on's ``values``."""
        return _Provider(name)


@dataclass(frozen=True)
class _Provider(DnsProvider):
    name: str

    def values(self, settings: str) -> dict[str, object]:
        """``settings`` is the name of the object that ``needs`` describes."""
        return {}

    def needs(self) -> dict[str, Any] | None:
        return None


@dataclass(frozen=True)
class _Route53(_Provider):
    zone_ids: Sequence[Annotated[str, r"Z[A-Z0-9]+", "a hosted zone's id such as 'Z0123456789ABC'"]]

    def values(self, settings: str) -> dict[str, object]:
        return {"extraArgs": {"zone-id-filter": list(self.zone_ids)}} if self.zone_ids else {}


@dataclass(frozen=True)
class _Google(_Provider):
    project: str

    def values(self, settings: str) -> dict[str, object]:
        return {"extraArgs": {"google-project": self.project}}


@dataclass(frozen=True)
class _Azure(_Provider):
    subscription_id: str
    resource_group: str

    def values(self, settings: str) -> dict[str, object]:
        return {
            "extraArgs": {"azure-subscription-id": self.subscription_id, "azure-resource-group": self.resource_group},
            "extraVolumes": [{"name": "azure", "configMap": {"name": settings}}],
            "extraVolumeMounts": [{"name": "azure", "mountPath": "/etc/kubernetes", "readOnly": True}],
        }

    def needs(self) -> dict[str, Any]:
        return {"kind": "ConfigMap", "data": {"azure.json": '{"useWorkloadIdentityExtension": true}'}}


@dataclass(frozen=True)
class _Cloudflare(_Provider):
    api_token: str | WriteOnly = field(repr=False)

    def values(self, settings: str) -> dict[str, object]:
        return {"env": [{"name": "CF_API_TOKEN", "valueFrom": {"secretKeyRef": {"name": settings, "key": "token"}}}]}

    def needs(self) -> dict[str, Any]:
        return {"kind": "Secret", "stringData": {"token": self.api_token}}


class ExternalDns(ChartAddon):
    """Installs ExternalDNS, which keeps DNS records for Services, Ingresses and routes.

    Example::

        provider = DnsProvider.route53(zone_ids=["Z0123456789ABC"])
        ExternalDns(stack, "dns", cluster=cluster, provider=provider, identity=CloudIdentity.pod_identity())

    Args:
        provider: A ``DnsProvider``, or a dict as the chart's ``provider`` value has it.
        domains: The only domains that it may change. With none, it may change every zone that it can reach.
        owner_id: Marks this cluster's records. By default it is made from the ids of the stack and the cluster. A plan
            stops if it would change the id in use.
        policy: Only ``sync`` deletes records.
        sources: The kinds of object that get records, by ExternalDNS's names for them.
        options: The ``ChartOptions``, such as ``cluster``, ``version`` and ``values``.
    """

    CHART = HelmChart.repository("https://kubernetes-sigs.github.io/external-dns", "external-dns")
    VERSION = "1.21.1"
    NAMESPACE = "external-dns"
    IMAGES = {"image.repository": "external-dns/external-dns"}
    PULL_SECRETS = "imagePullSecrets"
    RESOURCES = "resources"
    PODS = ("",)

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        provider: DnsProvider | Mapping[str, Any],
        domains: Sequence[Domain] = (),
        owner_id: Annotated[str, r"[-\w./:]+", "letters, digits and '-_./:'"] | None = None,
        policy: Policy = "upsert-only",
        sources: Sequence[str] = ("service", "ingress"),
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        if owner_id is None:
            owner_id = options["cluster"].node.path.replace("/", ".")
            self.claim("The default owner_id of ExternalDns")
        self._check_sources(sources)
        if isinstance(provider, _Route53) and provider.zone_ids and isinstance(self.given_value("extraArgs"), list):
            raise ConfigError(f"{self.node.path}: a list in extraArgs would drop the zones' filter; pass a dict.")
        values: dict[str, object] = {
            "txtOwnerId": owner_id,
            "domainFilters": list(domains),
            "policy": policy,
            "sources": list(sources),
            "provider": provider,
        }
        needs = []
        if isinstance(provider, _Provider):
            settings = f"{self.release_name}-provider"
            values |= {"provider": {"name": provider.name}, **provider.values(settings)}
            needs = [
                {"apiVersion": "v1", "metadata": {"name": settings}, **item} for item in [provider.needs()] if item
            ]
        owner = FixedSetting(
            name="owner_id",
            kind="apps/v1/Deployment",
            selector=f"app.kubernetes.io/instance={self.release_name}",
            live=r'"--txt-owner-id=([^"]*)"',
            wanted=r'--txt-owner-id=([^"\s]*)',
            default="default",
            reason="ExternalDNS would never again update the records that it has made. Pass the id in use as owner_id.",
        )
        self.install(values, aws_policy=self._policy(provider) if self.makes_role else None, needs=needs, fixed=[owner])

    def _check_sources(self, sources: Sequence[str]) -> None:
        if not any(source.startswith("gateway-") for source in sources):
            return
        api = self.require(GatewayApi, "a gateway source")
        for source in sources:
            if source in _EXPERIMENTAL_SOURCES and api is not None and api.channel != "experimental":
                raise ConfigError(
                    f"{self.node.path}: the source {source} watches a version that the standard channel does not "
                    f"serve, so ExternalDNS would crash. Drop it, or pass channel='experimental' to {api.node.path}."
                )

    def _policy(self, provider: object) -> dict[str, object]:
        eks = self.require_eks("CloudIdentity.pod_identity")
        if not (isinstance(provider, _Route53) and provider.zone_ids):
            self.require_policy("pass DnsProvider.route53(zone_ids=...)")
            return {}
        arns = [eks.arn("route53", f"hostedzone/{zone}", region="") for zone in provider.zone_ids]
        return {"attach_external_dns_policy": True, "external_dns_hosted_zone_arns": arns}
