"""The resource metrics behind ``kubectl top`` and autoscalers."""

from typing import Unpack

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, HelmChart, checked


class MetricsServer(ChartAddon):
    """See docs/catalogue.md.

    Args:
        kubelet_insecure_tls: For kubelets with self-signed certificates, as on kind and plain kubeadm.
    """

    CHART = HelmChart.repository("https://kubernetes-sigs.github.io/metrics-server", "metrics-server")
    VERSION = "3.13.1"
    NAMESPACE = "metrics-server"
    IMAGES = {
        "image.repository": "metrics-server/metrics-server",
        "addonResizer.image.repository": "autoscaling/addon-resizer",
    }
    PULL_SECRETS = "imagePullSecrets"
    RESOURCES = "resources"
    PODS = ("",)

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        replicas: int | None = None,
        kubelet_insecure_tls: bool = False,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.claim("metrics-server")
        self.install({"replicas": replicas, "args": ["--kubelet-insecure-tls"] if kubelet_insecure_tls else None})
