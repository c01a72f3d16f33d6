"""Prometheus, its operator, Alertmanager and Grafana."""

from typing import Annotated, Unpack

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, ConfigError, HelmChart, checked

Duration = Annotated[str, r"(?:\d+(?:y|w|d|h|m|s))+", "a duration such as '30d'"]
Size = Annotated[str, r"\d+(?:\.\d+)?(?:[KMGTP]i|[kMGTP])", "a size such as '50Gi'"]

_PROMETHEUS = "prometheus.prometheusSpec"


class KubePrometheusStack(ChartAddon):
    """See docs/catalogue.md.

    Args:
        storage: The size of Prometheus's volume. With none, its data goes with its Pod.
        grafana_password: That of the user ``admin``. With none, the chart generates one.
    """

    CHART = HelmChart.oci("oci://ghcr.io/prometheus-community/charts/kube-prometheus-stack", mirror=True)
    VERSION = "88.5.3"
    NAMESPACE = "monitoring"
    # The node exporter uses the host's network and files.
    POD_SECURITY = "privileged"
    IMAGES = {"global.imageRegistry": ""}
    PULL_SECRETS = "global.imagePullSecrets"
    RESOURCES = f"{_PROMETHEUS}.resources"
    PODS = (
        f"{_PROMETHEUS}.",
        "alertmanager.alertmanagerSpec.",
        "prometheusOperator.",
        "prometheusOperator.admissionWebhooks.patch.",
        "grafana.",
        "kube-state-metrics.",
    )

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        retention: Duration | None = None,
        storage: Size | None = None,
        storage_class: str | None = None,
        grafana_password: str | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        if storage_class and not storage:
            raise ConfigError(f"{self.node.path}: storage_class has no effect without storage; pass a size.")
        self.claim("The Prometheus operator")
        claim = f"{_PROMETHEUS}.storageSpec.volumeClaimTemplate.spec"
        login = {"admin-user": "admin", "admin-password": grafana_password}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "grafana-admin"}, "stringData": login}
        values = {
            f"{_PROMETHEUS}.retention": retention,
            f"{claim}.accessModes": storage and ["ReadWriteOnce"],
            f"{claim}.resources.requests.storage": storage,
            f"{claim}.storageClassName": storage_class,
            "grafana.admin.existingSecret": grafana_password and "grafana-admin",
            # Left alone, Prometheus ignores the monitors and rules of every other chart.
            **{
                f"{_PROMETHEUS}.{kind}SelectorNilUsesHelmValues": False
                for kind in ("serviceMonitor", "podMonitor", "rule")
            },
        }
        self.install(values, needs=[secret] if grafana_password else [])
