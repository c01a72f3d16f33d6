"""The app whose synth is measured: ``empty``, or a number of clusters, and ``plain`` for plain imports."""

import importlib
import sys

from cdktf import App, TerraformStack

app = App()
if sys.argv[1] == "empty":
    TerraformStack(app, "empty")
else:
    if "plain" in sys.argv:
        for provider in ("kubernetes", "github", "tls", "helm"):
            importlib.import_module(f"cdktf_cdktf_provider_{provider}")
    from kube_addons import Calico, Cluster, Flux, GitHubRepository, IpPool

    for index in range(int(sys.argv[1])):
        stack = TerraformStack(app, f"cluster-{index}")
        cluster = Cluster.from_kubeconfig(stack, "cluster", context=f"cluster-{index}")
        calico = Calico(stack, "calico", cluster=cluster, ip_pools=[IpPool(cidr=f"10.{index % 256}.0.0/16")])
        repository = GitHubRepository(owner="acme", name="gitops", create=index == 0)
        Flux(stack, "flux", cluster=cluster, repository=repository, depends_on=[calico])
app.synth()
