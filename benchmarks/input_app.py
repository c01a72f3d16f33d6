"""The app that reads ``input.yaml``, for measuring how cost grows with input."""

import re
import sys
from pathlib import Path

from cdktf import App, TerraformStack, TerraformVariable

from kube_addons import Calico, Cluster, HelmChart, Manifests, ManifestSource

route, url = sys.argv[1:]
path = Path("input.yaml")
app = App(outdir="out")
stack = TerraformStack(app, "input")
cluster = Cluster.from_kubeconfig(stack, "cluster")


def new_token(match: re.Match[str]) -> str:
    return TerraformVariable(stack, f"at_{match.start()}", type="string", default="value").string_value


if route == "values":
    chart = Path("chart").absolute()
    chart.mkdir(exist_ok=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: empty\nversion: 1.0.0\n")
    Calico(stack, "calico", cluster=cluster, chart=HelmChart.local(chart), manage_crds=False, values=path)
elif route == "text":
    Manifests(stack, "input", cluster=cluster, source=ManifestSource.text(re.sub("TOKEN", new_token, path.read_text())))
else:
    Manifests(
        stack, "input", cluster=cluster, source=ManifestSource.url(url) if route == "url" else ManifestSource.file(path)
    )
app.synth()
