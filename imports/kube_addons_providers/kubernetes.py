"""The modules of the prebuilt kubernetes provider that the library uses."""

from ._lazy import register

register("cdktf_cdktf_provider_kubernetes")

from cdktf_cdktf_provider_kubernetes import (
    cluster_role_binding_v1,
    cluster_role_v1,
    config_map_v1,
    deployment_v1,
    secret_v1,
    service_account_v1,
    service_v1,
)
from cdktf_cdktf_provider_kubernetes.provider import KubernetesProvider

__all__ = [
    "KubernetesProvider",
    "cluster_role_binding_v1",
    "cluster_role_v1",
    "config_map_v1",
    "deployment_v1",
    "secret_v1",
    "service_account_v1",
    "service_v1",
]
