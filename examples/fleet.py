"""Many clusters from one table: a stack each, one repository, and each state in its own cluster.

    cdktf deploy '*' --parallelism 3

The kubernetes backend takes its kubeconfig from KUBE_CONFIG_PATH or KUBE_CONFIG_PATHS.
"""

import os
from typing import NoReturn

from cdktf import App, TerraformBackend, TerraformStack

from kube_addons import Cluster, Flux, FluxInstall, GitHubRepository

# The cluster's context in your kubeconfig, and its Flux version.
FLEET = {
    "staging": "v2.8.8",
    "prod-eu": "v2.8.3",
    "prod-us": "v2.8.3",
}


class KubernetesBackend(TerraformBackend):
    """Terraform's kubernetes backend, for which CDKTF has no class."""

    def __init__(self, stack: TerraformStack, context: str) -> None:
        super().__init__(stack, "backend", "kubernetes")
        self._settings = {"config_context": context, "namespace": "kube-system", "secret_suffix": context}

    def _synthesize_attributes(self) -> dict[str, str]:
        return self._settings

    def get_remote_state_data_source(self, scope: object, name: str, from_stack: str) -> NoReturn:
        raise TypeError("The stacks of a fleet do not refer to each other.")


repository = GitHubRepository(
    owner="acme",
    name="fleet",
    ssh_host=os.environ.get("GITHUB_SSH_HOST"),
    known_hosts=os.environ.get("GITHUB_KNOWN_HOSTS", GitHubRepository.known_hosts),
)

app = App()
for name, version in FLEET.items():
    stack = TerraformStack(app, name)
    KubernetesBackend(stack, name)
    cluster = Cluster.from_kubeconfig(stack, "cluster", context=name)
    Flux(stack, "flux", cluster=cluster, repository=repository, install=FluxInstall(version=version))
app.synth()
