"""The Helm Operator's Deployment."""

from collections.abc import Mapping, Sequence

from kube_addons_providers.kubernetes import deployment_v1 as k8s
from kube_addons_providers.values import to_json

from ..._kube.resources import Requirements
from ..._terraform.templates import Template

PORT = 3030


def deployment_spec(
    *,
    labels: Mapping[Template, Template],
    replicas: int,
    image: Template,
    args: Sequence[Template],
    resources: Requirements,
    account: Template,
    secret: Template,
    config_map: Template,
) -> k8s.DeploymentV1Spec:
    probe = {
        "http_get": {"path": "/healthz", "port": str(PORT)},
        "initial_delay_seconds": 1,
        "timeout_seconds": 5,
        "period_seconds": 10,
        "success_threshold": 1,
        "failure_threshold": 3,
    }
    mount = k8s.DeploymentV1SpecTemplateSpecContainerVolumeMount
    container = k8s.DeploymentV1SpecTemplateSpecContainer(
        name="flux-helm-operator",
        image=image.to_json(),
        image_pull_policy="IfNotPresent",
        args=to_json(args),
        port=[k8s.DeploymentV1SpecTemplateSpecContainerPort(name="http", container_port=PORT)],
        resources=resources,
        liveness_probe=probe,
        readiness_probe=probe,
        volume_mount=[
            mount(name="git-key", mount_path="/etc/fluxd/ssh", read_only=True),
            mount(name="config", mount_path="/root/.kube", read_only=True),
        ],
    )
    volume = k8s.DeploymentV1SpecTemplateSpecVolume
    pod = k8s.DeploymentV1SpecTemplateSpec(
        service_account_name=account.to_json(),
        automount_service_account_token=True,
        container=[container],
        volume=[
            volume(name="git-key", secret={"secret_name": secret.to_json(), "default_mode": "0400"}),
            volume(name="config", config_map={"name": config_map.to_json(), "default_mode": "0600"}),
        ],
    )
    return k8s.DeploymentV1Spec(
        replicas=str(replicas),
        selector={"match_labels": to_json(labels)},
        strategy={"type": "Recreate"},
        template={"metadata": {"labels": to_json(labels)}, "spec": pod},
    )
