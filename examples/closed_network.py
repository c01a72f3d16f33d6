"""No internet: files from a mirror, images and the chart from a private registry, Git on a host of your own."""

from cdktf import App, TerraformStack, TerraformVariable

from kube_addons import Calico, Cluster, Flux, FluxInstall, GitRepository, HelmChart

REGISTRY = "registry.example.com"

app = App(context={"kube-addons:mirror": "https://files.example.com/mirror"})
stack = TerraformStack(app, "closed")
cluster = Cluster.from_kubeconfig(stack, "cluster", context="closed")
chart = HelmChart.oci(f"oci://{REGISTRY}/charts/tigera-operator")
calico = Calico(stack, "calico", cluster=cluster, chart=chart, registry=REGISTRY)
known_hosts = TerraformVariable(stack, "known_hosts", type="string")
Flux(
    stack,
    "flux",
    cluster=cluster,
    repository=GitRepository(url="git@git.example.com:platform/gitops.git", known_hosts=known_hosts.string_value),
    install=FluxInstall(registry=f"{REGISTRY}/fluxcd"),
    depends_on=[calico],
)
app.synth()
