"""The modules of the prebuilt tls provider that the library uses."""

from typing import TYPE_CHECKING

from ._choice import IS_CDKTN
from ._lazy import register

if TYPE_CHECKING or not IS_CDKTN:
    register("cdktf_cdktf_provider_tls")
    from cdktf_cdktf_provider_tls.data_tls_public_key import DataTlsPublicKey
    from cdktf_cdktf_provider_tls.private_key import PrivateKey
    from cdktf_cdktf_provider_tls.provider import TlsProvider
else:
    register("cdktn_provider_tls")
    from cdktn_provider_tls.data_tls_public_key import DataTlsPublicKey
    from cdktn_provider_tls.private_key import PrivateKey
    from cdktn_provider_tls.provider import TlsProvider

__all__ = ["DataTlsPublicKey", "PrivateKey", "TlsProvider"]
