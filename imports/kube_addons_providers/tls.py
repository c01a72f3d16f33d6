"""The modules of the prebuilt tls provider that the library uses."""

from ._lazy import register

register("cdktf_cdktf_provider_tls")

from cdktf_cdktf_provider_tls.data_tls_public_key import DataTlsPublicKey
from cdktf_cdktf_provider_tls.private_key import PrivateKey
from cdktf_cdktf_provider_tls.provider import TlsProvider

__all__ = ["DataTlsPublicKey", "PrivateKey", "TlsProvider"]
