"""The modules of the prebuilt kubernetes provider that the library uses."""

from typing import TYPE_CHECKING

from ._choice import IS_CDKTN
from ._lazy import register

if TYPE_CHECKING or not IS_CDKTN:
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
else:
    register("cdktn_provider_kubernetes")
    from cdktn_provider_kubernetes import (
        cluster_role_binding_v1,
        cluster_role_v1,
        config_map_v1,
        deployment_v1,
        secret_v1,
        service_account_v1,
        service_v1,
    )
    from cdktn_provider_kubernetes.provider import KubernetesProvider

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
