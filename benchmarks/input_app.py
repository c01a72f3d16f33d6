"""The app that reads ``objects.yaml``, for measuring how cost grows with input."""

from cdktf import App, TerraformStack

from kube_addons import Cluster, Manifests, ManifestSource

app = App(outdir="out")
stack = TerraformStack(app, "input")
cluster = Cluster.from_kubeconfig(stack, "cluster", path="no-cluster")
Manifests(stack, "objects", cluster=cluster, source=ManifestSource.file("objects.yaml"))
app.synth()
