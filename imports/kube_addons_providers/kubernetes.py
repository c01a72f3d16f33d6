"""The modules of the prebuilt kubernetes provider that the library uses."""

from typing import TYPE_CHECKING

from ._choice import IS_CDKTN
from ._lazy import register

if TYPE_CHECKING or not IS_CDKTN:
    register("cdktf_cdktf_provider_kubernetes")
    from cdktf_cdktf_provider_kubernetes.provider import KubernetesProvider
else:
    register("cdktn_provider_kubernetes")
    from cdktn_provider_kubernetes.provider import KubernetesProvider

__all__ = ["KubernetesProvider"]
