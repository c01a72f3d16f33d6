"""Kyverno, the policy engine."""

from collections.abc import Sequence
from typing import Unpack

from constructs import Construct

from kube_addons import ChartAddon, ChartOptions, HelmChart, ServiceAccountValues, checked


class Kyverno(ChartAddon):
    """Installs Kyverno, which checks and changes objects by policy as they reach the API server.

    Example::

        Kyverno(stack, "policies", cluster=cluster, excluded_namespaces=["kube-system", "ci"])

    Pass your policies as ``objects``. Its webhooks refuse requests while it is down, so other add-ons wait for it, but
    for the network and load balancing.

    Args:
        replicas: Of the admission controller. Three keep the webhooks up while a node is drained.
        excluded_namespaces: Those that no policy reaches, besides Kyverno's own.
        fail_open: Let requests through while Kyverno is down, whatever a policy says.
        options: The ``ChartOptions``, such as ``cluster``, ``version`` and ``values``.
    """

    CHART = HelmChart.repository("https://kyverno.github.io/kyverno", "kyverno")
    VERSION = "3.9.0"
    NAMESPACE = "kyverno"
    STAGE = "admission"
    CRD_SWITCH = "crds.install"
    ARGO_VALUES = {"webhooksCleanup.enabled": False}
    IMAGES = {"global.image.registry": ""}
    PULL_SECRETS = "global.imagePullSecrets"
    RESOURCES = "admissionController.container.resources"
    PODS = ("global.",)
    SERVICE_ACCOUNT = ServiceAccountValues(
        name="admissionController.rbac.serviceAccount.name",
        annotations="admissionController.rbac.serviceAccount.annotations",
        pod_labels="admissionController.podLabels",
        default_name="kyverno-admission-controller",
    )

    @checked
    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        replicas: int = 3,
        excluded_namespaces: Sequence[str] = ("kube-system",),
        fail_open: bool = False,
        **options: Unpack[ChartOptions],
    ) -> None:
        super().__init__(scope, id, **options)
        self.claim("Kyverno")
        excluded = {"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": list(excluded_namespaces)}
        self.install(
            {
                "admissionController.replicas": replicas,
                "config.webhooks.namespaceSelector.matchExpressions": [excluded] if excluded_namespaces else [],
                "features.forceFailurePolicyIgnore.enabled": fail_open,
            }
        )
