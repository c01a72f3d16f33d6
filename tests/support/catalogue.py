"""The catalogue's add-ons with every typed option, and small stand-ins for their charts."""

from contextlib import ExitStack

import yaml

from kube_addons import (
    CertManager,
    Cilium,
    CloudIdentity,
    ClusterIssuer,
    DnsProvider,
    ExternalDns,
    ExternalSecrets,
    Gateway,
    GatewayApi,
    KubePrometheusStack,
    MetricsServer,
    Resources,
    SecretStore,
    Toleration,
    Traefik,
)
from kube_addons.sandbox._file_mirror import FileMirror

from . import charts, samples
from .apps import PROJECT, objects_of, release_of, run_app, synth

UUID = "00000000-0000-0000-0000-000000000000"
EKS = CloudIdentity.eks("arn:aws:iam::123456789012:role/platform")
GKE = CloudIdentity.gke("platform@acme.iam.gserviceaccount.com")
AZURE = CloudIdentity.azure(UUID, tenant_id=UUID)
COMMON = {
    "registry": "registry.example.com/mirror",
    "image_pull_secret": "pull",
    "resources": Resources(cpu_request="100m", memory_limit="1Gi"),
    "node_selector": {"example.com/pool": "system"},
    "tolerations": [Toleration(key="system", effect="NoSchedule")],
}
ISSUERS = [
    ClusterIssuer.self_signed("own"),
    ClusterIssuer.ca("corporate", secret_name="root"),
    ClusterIssuer.acme("by-ingress", email="a@example.com", ingress_class="traefik"),
    ClusterIssuer.acme("by-gateway", gateway="traefik/traefik-gateway", server="https://acme.example.com/directory"),
    ClusterIssuer.acme("by-dns", dns01={"route53": {}}),
]
STORES = [
    SecretStore.aws("aws", region="eu-west-1"),
    SecretStore.google("google", project="acme"),
    SecretStore.azure("azure", vault_url="https://acme.vault.azure.net"),
    SecretStore.vault("vault", server="https://vault.example.com", role="reader"),
]
GATEWAY = Gateway(hostname="*.example.com", cluster_issuer="own")

CASES = {
    "cert-manager": (CertManager, {**COMMON, "issuers": ISSUERS, "identity": AZURE}),
    "cilium": (Cilium, {**COMMON, "pod_cidrs": ["10.244.0.0/16", "fd00::/104"]}),
    "cilium-eni": (Cilium, {"ipam": "eni", "kube_proxy_replacement": True, "api_server_host": "api.example.com"}),
    "dns-route53": (
        ExternalDns,
        {**COMMON, "provider": DnsProvider.route53(), "identity": EKS, "domains": ["example.com"], "policy": "sync"},
    ),
    "dns-google": (
        ExternalDns,
        {"provider": DnsProvider.google(project="acme"), "identity": GKE, "sources": ["gateway-httproute"]},
    ),
    "dns-azure": (
        ExternalDns,
        {"provider": DnsProvider.azure(subscription_id=UUID, resource_group="dns"), "identity": AZURE},
    ),
    "dns-cloudflare": (ExternalDns, {"provider": DnsProvider.cloudflare(api_token="token"), "owner_id": "mine"}),
    "dns-other": (ExternalDns, {"provider": DnsProvider.other("inmemory")}),
    "external-secrets": (ExternalSecrets, {**COMMON, "stores": STORES, "identity": AZURE}),
    "metrics-server": (MetricsServer, {**COMMON, "replicas": 2, "kubelet_insecure_tls": True}),
    "monitoring": (
        KubePrometheusStack,
        {**COMMON, "retention": "30d", "storage": "50Gi", "storage_class": "fast", "grafana_password": "password"},
    ),
    "traefik": (
        Traefik,
        {**COMMON, "gateway": GATEWAY, "replicas": 2, "service_type": "NodePort", "service_annotations": {"a": "b"}},
    ),
}
CHART_ADDONS = list(dict.fromkeys(kind for kind, _ in CASES.values()))


def case(name):
    """An app of that add-on, as ``it``, on a cluster that has what it needs."""
    kind, options = CASES[name]

    def app(stack, cluster):
        others = {"gateway-api": GatewayApi, "certificates": CertManager}
        needed = [other(stack, id, cluster=cluster, enabled=False) for id, other in others.items()]
        return kind(stack, "it", cluster=cluster, depends_on=needed, **options)

    return app


def declared(name):
    """The typed values of a case, and its objects."""
    configuration = synth(case(name))
    return yaml.safe_load(release_of(configuration)["values"][0]), list(objects_of(configuration, "it").values())


def archive_url(kind):
    folder = kind.CHART.location.replace("oci://", "https://")
    name = kind.CHART.name_at_synth()
    return f"{folder.removesuffix(f'/{name}') if 'oci://' in kind.CHART.location else folder}/{name}-{kind.VERSION}.tgz"


GATEWAY_API_URL = "https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.6.1/standard-install.yaml"


def stand_ins():
    """By URL: charts that keep their CRDs where the real ones do, and have what the sandbox must play a part for."""
    issuer = samples.crd("ClusterIssuer", "cert-manager.io", scope="Cluster")
    store = samples.crd("ClusterSecretStore", "external-secrets.io", scope="Cluster")
    kept = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: cilium-secrets\n"
    contents = {
        CertManager: {
            "templates/crds.yaml": charts.when("crds.enabled", issuer, samples.crd("Certificate", "cert-manager.io"))
        },
        Cilium: {"templates/namespace.yaml": kept + "  annotations: {{ toJson .Values.secretsNamespaceAnnotations }}"},
        ExternalDns: {"crds/endpoints.yaml": samples.crd("DNSEndpoint", "externaldns.example.com")},
        ExternalSecrets: {"values.yaml": {"installCRDs": True}, "templates/a.yaml": charts.when("installCRDs", store)},
        KubePrometheusStack: charts.sub_chart("crds", {"crds/a.yaml": samples.crd("Probe", "monitoring.coreos.com")}),
        MetricsServer: {"templates/api.yaml": samples.api_service()},
        Traefik: {"templates/service.yaml": samples.load_balancer("traefik")},
    }
    files = {
        archive_url(kind): charts.archive(kind.CHART.name_at_synth(), kind.VERSION, content)
        for kind, content in contents.items()
    }
    return {**files, GATEWAY_API_URL: samples.dump([samples.crd("Gateway", "gateway.example.com")]).encode()}


def synth_example(name, folder, toolchain):
    """With a stand-in for each upstream file. The stacks are in ``folder/out``."""
    with ExitStack() as cleanup:
        mirror = FileMirror(toolchain, [samples.write_mirror(folder / "mirror")], False, cleanup)
        for url, content in stand_ins().items():
            mirror.add(url, content)
        return run_app(PROJECT / "examples" / name, folder / "out", **mirror.environment)
