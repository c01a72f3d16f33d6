"""The modules of the prebuilt helm provider that the library uses."""

from ._lazy import register

register("cdktf_cdktf_provider_helm")

from cdktf_cdktf_provider_helm.provider import HelmProvider
from cdktf_cdktf_provider_helm.release import Release

__all__ = ["HelmProvider", "Release"]
