"""ExternalDNS, which keeps DNS records for Services, Ingresses and routes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Unpack, cast

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, CloudIdentity, GatewayApi, HelmChart, checked

Domain = Annotated[str, r"\.?[-\w]+(?:\.[-\w]+)*\.?", "a domain such as 'example.com'"]
Policy = Literal["create-only", "upsert-only", "sync"]


class DnsProvider:
    @staticmethod
    def route53() -> "DnsProvider":
        return _Provider("aws")

    @staticmethod
    def google(*, project: str) -> "DnsProvider":
        return _Google("google", project)

    @staticmethod
    def azure(*, subscription_id: str, resource_group: str) -> "DnsProvider":
        """It signs in by the add-on's ``identity``."""
        return _Azure("azure", subscription_id, resource_group)

    @staticmethod
    def cloudflare(*, api_token: str) -> "DnsProvider":
        return _Cloudflare("cloudflare", api_token)

    @staticmethod
    def other(name: str) -> "DnsProvider":
        """Any that ExternalDNS knows by this name. Its settings go in ``values``."""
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
    api_token: str = field(repr=False)

    def values(self, settings: str) -> dict[str, object]:
        return {"env": [{"name": "CF_API_TOKEN", "valueFrom": {"secretKeyRef": {"name": settings, "key": "token"}}}]}

    def needs(self) -> dict[str, Any]:
        return {"kind": "Secret", "stringData": {"token": self.api_token}}


class ExternalDns(ChartAddon):
    """See docs/catalogue.md.

    Args:
        domains: The only ones that it may change. With none, it may change every zone that it can reach.
        owner_id: Marks this cluster's records. It is made from the ids of the stack and the cluster by default.
        policy: Only ``sync`` deletes records.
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
        provider: DnsProvider,
        domains: Sequence[Domain] = (),
        owner_id: Annotated[str, r"[-\w./:]+", "letters, digits and '-_./:'"] | None = None,
        policy: Policy = "upsert-only",
        sources: Sequence[str] = ("service", "ingress"),
        identity: CloudIdentity | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        if owner_id is None:
            owner_id = options["cluster"].node.path.replace("/", ".")
            self.claim("The default owner_id of ExternalDns")
        if any(source.startswith("gateway-") for source in sources):
            self.require(GatewayApi, "a gateway source")
        provider, settings = cast(_Provider, provider), f"{options.get('release_name', 'external-dns')}-provider"
        typed = {"txtOwnerId": owner_id, "domainFilters": list(domains), "policy": policy, "sources": list(sources)}
        needed = provider.needs()
        self.install(
            {**typed, "provider.name": provider.name, **provider.values(settings)},
            identity=identity,
            needs=[{"apiVersion": "v1", "metadata": {"name": settings}, **needed}] if needed else [],
        )
