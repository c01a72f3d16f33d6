"""A whole platform on machines of your own, from a cluster with no network.

It needs two nodes, addresses on their network that nothing else uses, a default storage class, and a bucket in a
store with S3's API. A deploy needs GITHUB_TOKEN, TF_VAR_grafana_password and TF_VAR_backup_key.
"""

from cdktf import App, TerraformStack

import kube_addons as k

app = App()
stack = TerraformStack(app, "prod")
cluster = k.Cluster.from_kubeconfig(stack, "cluster", context="prod")

k.Cilium(stack, "network", cluster=cluster, pod_cidrs=["10.244.0.0/16"])
pool = k.AddressPool(addresses=["192.168.10.200-192.168.10.250"])
k.MetalLb(stack, "load-balancers", cluster=cluster, address_pools=[pool])
k.Kyverno(stack, "policies", cluster=cluster)

k.GatewayApi(stack, "gateway-api", cluster=cluster)
issuer = k.ClusterIssuer.acme("lets-encrypt", email="platform@example.com", gateway="traefik/traefik-gateway")
k.CertManager(stack, "certificates", cluster=cluster, issuers=[issuer])
gateway = k.Gateway(hostname="shop.example.com", cluster_issuer="lets-encrypt")
k.Traefik(stack, "ingress", cluster=cluster, gateway=gateway, replicas=2)

k.MetricsServer(stack, "metrics", cluster=cluster, kubelet_insecure_tls=True)
k.Keda(stack, "keda", cluster=cluster)
vault = k.SecretStore.vault("vault", server="https://vault.example.com", role="prod")
k.ExternalSecrets(stack, "secrets", cluster=cluster, stores=[vault])

password = k.WriteOnly.variable(stack, "grafana_password")
k.KubePrometheusStack(stack, "monitoring", cluster=cluster, storage="100Gi", grafana_password=password)
bucket = k.S3Location(
    bucket="backups",
    prefix="prod",
    endpoint="https://s3.example.com",
    access_key_id="velero",
    secret_access_key=k.WriteOnly.variable(stack, "backup_key"),
)
k.Velero(stack, "backups", cluster=cluster, location=bucket)

k.Flux(stack, "flux", cluster=cluster, repository=k.GitHubRepository(owner="acme", name="gitops", create=True))
app.synth()
