"""The Helm Operator's Deployment."""

from collections.abc import Mapping, Sequence

from kube_addons_providers.kubernetes import deployment_v1 as k8s

from ..._kube.resources import Requirements

PORT = 3030


def deployment_spec(
    *,
    labels: Mapping[str, str],
    replicas: int,
    image: str,
    args: Sequence[str],
    resources: Requirements,
    account: str,
    secret: str,
    config_map: str,
) -> k8s.DeploymentV1Spec:
    """Every string is a Terraform template."""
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
        image=image,
        image_pull_policy="IfNotPresent",
        args=args,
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
        service_account_name=account,
        automount_service_account_token=True,
        container=[container],
        volume=[
            volume(name="git-key", secret={"secret_name": secret, "default_mode": "0400"}),
            volume(name="config", config_map={"name": config_map, "default_mode": "0600"}),
        ],
    )
    return k8s.DeploymentV1Spec(
        replicas=str(replicas),
        selector={"match_labels": labels},
        strategy={"type": "Recreate"},
        template={"metadata": {"labels": labels}, "spec": pod},
    )
