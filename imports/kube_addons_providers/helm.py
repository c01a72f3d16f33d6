"""The modules of the prebuilt helm provider that the library uses."""

from typing import TYPE_CHECKING

from ._choice import IS_CDKTN
from ._lazy import register

if TYPE_CHECKING or not IS_CDKTN:
    register("cdktf_cdktf_provider_helm")
    from cdktf_cdktf_provider_helm.provider import HelmProvider
    from cdktf_cdktf_provider_helm.release import Release
else:
    register("cdktn_provider_helm")
    from cdktn_provider_helm.provider import HelmProvider
    from cdktn_provider_helm.release import Release

__all__ = ["HelmProvider", "Release"]
