"""The measured apps: ``flux``, ``calico``, ``release``, ``catalogue``, and ``file`` or ``small`` for ``input.yaml``."""

import sys
from pathlib import Path
from typing import Any

from cdktf import App, TerraformStack

from kube_addons import (
    Calico,
    CertManager,
    Cilium,
    Cluster,
    DnsProvider,
    ExternalDns,
    ExternalSecrets,
    Flux,
    FluxInstall,
    GatewayApi,
    GitRepository,
    HelmChart,
    HelmRelease,
    KubePrometheusStack,
    Manifests,
    ManifestSource,
    MetricsServer,
    Traefik,
)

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
    # No baseline installs a release, so this one is empty.
    Calico(stack, "calico", cluster=cluster, chart=HelmChart.local(chart))
elif "release" in sys.argv:
    Path("chart/templates").mkdir(parents=True)
    Path("chart/Chart.yaml").write_text("{apiVersion: v2, name: shop, version: 1.0.0}")
    Path("chart/templates/web.yaml").write_text("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}")
    HelmRelease(stack, "shop", cluster=cluster, chart=HelmChart.local("chart"), namespace="shop")
elif "catalogue" in sys.argv:
    after: dict[str, Any] = {"cluster": cluster, "depends_on": [Cilium(stack, "network", cluster=cluster)]}
    needed = [GatewayApi(stack, "gateways", **after), CertManager(stack, "certificates", **after)]
    Traefik(stack, "ingress", cluster=cluster, depends_on=needed)
    ExternalDns(stack, "dns", provider=DnsProvider.route53(), **after)
    ExternalSecrets(stack, "secrets", **after)
    KubePrometheusStack(stack, "monitoring", ephemeral=True, **after)
    MetricsServer(stack, "metrics", **after)
else:
    Manifests(stack, "input", cluster=cluster, source=ManifestSource.file("input.yaml"), wait="small" not in sys.argv)
app.synth()
