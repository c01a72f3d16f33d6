"""An empty cluster gets its network, then Flux. Needs GITHUB_TOKEN."""

from cdktf import App, TerraformStack

from kube_addons import Calico, Cluster, Flux, FluxInstall, GitHubRepository, IpPool

app = App()
stack = TerraformStack(app, "production")
cluster = Cluster.from_kubeconfig(stack, "cluster", context="production")
calico = Calico(stack, "calico", cluster=cluster, ip_pools=[IpPool(cidr="192.168.0.0/16", encapsulation="VXLAN")])
Flux(
    stack,
    "flux",
    cluster=cluster,
    repository=GitHubRepository(owner="acme", name="gitops", create=True),
    path="clusters/production",
    install=FluxInstall(image_automation=True),
    depends_on=[calico],
)
app.synth()
