"""The apps whose deploy is measured: ``flux``, ``calico``, and ``file`` or ``small`` for ``input.yaml``."""

import sys
from pathlib import Path

from cdktf import App, TerraformStack

from kube_addons import Calico, Cluster, Flux, FluxInstall, GitRepository, HelmChart, Manifests, ManifestSource

app = App()
stack = TerraformStack(app, "bench")
cluster = Cluster.from_kubeconfig(stack, "cluster")
if "flux" in sys.argv:
    repository = GitRepository(url="ssh://git@github.com/acme/gitops.git")
    install = FluxInstall(network_policy="isolated")
    Flux(stack, "flux", cluster=cluster, repository=repository, install=install, wait=False)
elif "calico" in sys.argv:
    chart = Path("chart").absolute()
    chart.mkdir(exist_ok=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: empty, version: 1.0.0}")
    calico = Calico(stack, "calico", cluster=cluster, chart=HelmChart.local(chart))
    # No baseline installs the release either.
    calico.release.add_override("count", 0)
else:
    Manifests(stack, "input", cluster=cluster, source=ManifestSource.file("input.yaml"), wait="small" not in sys.argv)
app.synth()
