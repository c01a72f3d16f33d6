"""The reference app. `kube-addons sandbox` sets the GITHUB_* variables that it reads."""

import os

from cdktf import App, TerraformStack

from kube_addons import Cluster, Flux, GitHubRepository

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

app.synth()
