"""Two platforms from one function: a network, the Gateway API, certificates, Traefik, monitoring and Flux.

    kube-addons rehearse --var grafana_password=any
    cdktf deploy dev

A deploy needs GITHUB_TOKEN and TF_VAR_grafana_password.
"""

from cdktf import App, TerraformStack, TerraformVariable

from kube_addons import (
    CertManager,
    Cilium,
    Cluster,
    ClusterIssuer,
    Flux,
    Gateway,
    GatewayApi,
    GitHubRepository,
    KubePrometheusStack,
    Traefik,
)


def platform(app: App, name: str, *, hostname: str, issuer: ClusterIssuer, retention: str, replicas: int) -> None:
    stack = TerraformStack(app, name)
    cluster = Cluster.from_kubeconfig(stack, "cluster", context=name)
    password = TerraformVariable(stack, "grafana_password", type="string", sensitive=True).string_value

    network = Cilium(stack, "network", cluster=cluster, pod_cidrs=["10.244.0.0/16"])
    gateway_api = GatewayApi(stack, "gateway-api", cluster=cluster, depends_on=[network])
    certificates = CertManager(stack, "certificates", cluster=cluster, issuers=[issuer], depends_on=[gateway_api])
    gateway = Gateway(hostname=hostname, cluster_issuer="default")
    ingress = Traefik(stack, "ingress", cluster=cluster, gateway=gateway, replicas=replicas, depends_on=[certificates])
    monitoring = KubePrometheusStack(
        stack,
        "monitoring",
        cluster=cluster,
        retention=retention,
        storage="50Gi",
        grafana_password=password,
        depends_on=[network],
    )
    # What Flux syncs may use any of their kinds.
    repository = GitHubRepository(owner="acme", name="gitops")
    Flux(stack, "flux", cluster=cluster, repository=repository, depends_on=[ingress, monitoring])


app = App()
self_signed = ClusterIssuer.self_signed("default")
lets_encrypt = ClusterIssuer.acme("default", email="platform@example.com", gateway="traefik/traefik-gateway")
platform(app, "dev", hostname="*.dev.example.com", issuer=self_signed, retention="2d", replicas=1)
platform(app, "prod", hostname="shop.example.com", issuer=lets_encrypt, retention="30d", replicas=3)
app.synth()
