"""Prometheus, its operator, Alertmanager and Grafana."""

from typing import Annotated, Unpack

from constructs import Construct

from kube_addons import (
    ChartAddon,
    ChartOptions,
    ConfigError,
    FixedSetting,
    HelmChart,
    ServiceAccountValues,
    WriteOnly,
    checked,
)

Duration = Annotated[str, r"(?:\d+(?:y|w|d|h|m|s))+", "a duration such as '30d'"]
Size = Annotated[str, r"\d+(?:\.\d+)?(?:[KMGTP]i|[kMGTP])", "a size such as '50Gi'"]

_PROMETHEUS, _ALERTMANAGER = "prometheus.prometheusSpec", "alertmanager.alertmanagerSpec"


class KubePrometheusStack(ChartAddon):
    """Installs Prometheus with its operator, Alertmanager and Grafana.

    Example::

        password = WriteOnly.variable(stack, "grafana_password")
        KubePrometheusStack(stack, "monitoring", cluster=cluster, storage="50Gi", grafana_password=password)

    Prometheus reads the monitors and rules of every chart in the cluster.

    Args:
        storage: The size of Prometheus's volume. With it, Alertmanager and Grafana get volumes too. Kubernetes does
            not resize the volumes of a StatefulSet, so a plan with a new size stops and prints the command that does.
        ephemeral: Pass True in place of ``storage`` if metrics, silences and dashboards may go with their Pods.
        storage_class: The class of all three volumes. By default it is the cluster's.
        alertmanager_storage: The size of Alertmanager's volume.
        grafana_storage: The size of Grafana's volume.
        retention: How long Prometheus keeps its data, which is ten days by default.
        grafana_password: The password of the user ``admin``. With none, the chart generates one. Grafana reads it
            only when it makes its database.
        options: The ``ChartOptions``, such as ``cluster``, ``version`` and ``values``.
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
        f"{_ALERTMANAGER}.",
        "prometheusOperator.",
        "prometheusOperator.admissionWebhooks.patch.",
        "grafana.",
        "kube-state-metrics.",
    )
    SERVICE_ACCOUNT = ServiceAccountValues(
        name="prometheus.serviceAccount.name",
        annotations="prometheus.serviceAccount.annotations",
        pod_labels=f"{_PROMETHEUS}.podMetadata.labels",
        default_name="prometheus",
    )

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        storage: Size | None = None,
        ephemeral: bool = False,
        storage_class: str | None = None,
        alertmanager_storage: Size = "1Gi",
        grafana_storage: Size = "10Gi",
        retention: Duration | None = None,
        grafana_password: str | WriteOnly | None = None,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        if storage_class and not storage:
            raise ConfigError(f"{self.node.path}: storage_class has no effect without storage; pass a size.")
        if bool(storage) == ephemeral:
            raise ConfigError(
                f"{self.node.path}: without a volume, all metrics go whenever Prometheus's Pod does. Pass either a "
                "size, such as storage='50Gi', or ephemeral=True."
            )
        self.claim("The Prometheus operator")
        login = {"admin-user": "admin", "admin-password": grafana_password}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "grafana-admin"}, "stringData": login}
        values: dict[str, object] = {
            f"{_PROMETHEUS}.retention": retention,
            "grafana.admin.existingSecret": grafana_password and "grafana-admin",
            # Left alone, Prometheus ignores the monitors and rules of every other chart.
            **{
                f"{_PROMETHEUS}.{kind}SelectorNilUsesHelmValues": False
                for kind in ("serviceMonitor", "podMonitor", "rule")
            },
        }
        if storage:
            values |= _claim(f"{_PROMETHEUS}.storageSpec", storage, storage_class)
            values |= _claim(f"{_ALERTMANAGER}.storage", alertmanager_storage, storage_class)
            values |= {
                "grafana.persistence.enabled": True,
                "grafana.persistence.size": grafana_storage,
                "grafana.persistence.storageClassName": storage_class,
                "grafana.persistence.annotations": {"helm.sh/resource-policy": "keep"},
                # A second Pod could not mount the volume while the first one runs.
                "grafana.deploymentStrategy.rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1},
            }
        sizes = [self._size_of("storage", "Prometheus"), self._size_of("alertmanager_storage", "Alertmanager")]
        self.install(values, needs=[secret] if grafana_password else [], fixed=sizes if storage else ())

    def _size_of(self, option: str, kind: str) -> FixedSetting:
        selector = f"app.kubernetes.io/name={kind.lower()}"
        return FixedSetting(
            name=option,
            kind="v1/PersistentVolumeClaim",
            selector=selector,
            live=r'"requests":\{"storage":"([^"]*)"',
            wanted=rf'(?s)\nkind: {kind}\n.*?\n +storage: "?(\d[.\w]*)',
            reason="Kubernetes does not resize the claims of a StatefulSet. Give them the new size yourself, and "
            f"deploy again:\n  kubectl get pvc -n {self.namespace} -l {selector} -o name | xargs kubectl patch -n "
            f"{self.namespace} -p '" + '{"spec":{"resources":{"requests":{"storage":"<size>"}}}}' + "'",
            may_change="in-spelling",
        )


def _claim(place: str, size: str, storage_class: str | None) -> dict[str, object]:
    spec = f"{place}.volumeClaimTemplate.spec"
    return {
        f"{spec}.accessModes": ["ReadWriteOnce"],
        f"{spec}.resources.requests.storage": size,
        f"{spec}.storageClassName": storage_class,
    }
