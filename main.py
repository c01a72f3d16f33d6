"""The reference app. `kube-addons sandbox` sets the GITHUB_* variables that it reads."""

import os

from cdktf import App, TerraformStack

from kube_addons import Calico, Cluster, ConfigSync, Flux, GitHubRepository, HelmOperator, IpPool

app = App()


def new_stack(name: str) -> tuple[TerraformStack, Cluster]:
    stack = TerraformStack(app, name)
    return stack, Cluster.from_kubeconfig(stack, "cluster")


stack, cluster = new_stack("flux")
repository = GitHubRepository(
    owner=os.environ.get("GITHUB_OWNER", "acme"),
    name="gitops",
    create=True,
    ssh_host=os.environ.get("GITHUB_SSH_HOST"),
    known_hosts=os.environ.get("GITHUB_KNOWN_HOSTS", GitHubRepository.known_hosts),
)
Flux(stack, "flux", cluster=cluster, repository=repository, path="clusters/production")

stack, cluster = new_stack("calico")
Calico(stack, "calico", cluster=cluster, ip_pools=[IpPool(cidr="192.168.0.0/16", encapsulation="VXLAN")])

stack, cluster = new_stack("helm-operator")
HelmOperator(stack, "helm-operator", cluster=cluster)

stack, cluster = new_stack("config-sync")
ConfigSync(stack, "config-sync", cluster=cluster, repository="git@github.com:acme/config.git")

app.synth()
