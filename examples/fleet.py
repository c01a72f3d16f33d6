"""Many clusters from one table: a stack each, one repository, and each state in its own cluster.

    cdktf deploy '*' --parallelism 3

The kubernetes backend takes its kubeconfig from KUBE_CONFIG_PATH or KUBE_CONFIG_PATHS.
"""

import os

from cdktf import App, TerraformStack

from kube_addons import Cluster, Flux, FluxInstall, GitHubRepository

# The cluster's context in your kubeconfig, and its Flux version.
FLEET = {
    "staging": "v2.8.8",
    "prod-eu": "v2.8.3",
    "prod-us": "v2.8.3",
}

repository = GitHubRepository(
    owner="acme",
    name="fleet",
    ssh_host=os.environ.get("GITHUB_SSH_HOST"),
    known_hosts=os.environ.get("GITHUB_KNOWN_HOSTS", GitHubRepository.known_hosts),
)

app = App()
for name, version in FLEET.items():
    stack = TerraformStack(app, name)
    # CDKTF has no class for this backend. Its default local one is replaced as a whole.
    stack.add_override(
        "terraform.backend",
        [{"kubernetes": {"secret_suffix": name, "config_context": name, "namespace": "kube-system"}}],
    )
    cluster = Cluster.from_kubeconfig(stack, "cluster", context=name)
    Flux(stack, "flux", cluster=cluster, repository=repository, install=FluxInstall(version=version))
app.synth()
