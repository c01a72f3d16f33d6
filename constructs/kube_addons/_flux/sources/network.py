"""The way to a source: through a proxy, and to a server with a private CA."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.mappings import present
from ..._options.tokens import is_token
from ..._options.write_only import SecretValue, check_secret

if TYPE_CHECKING:
    from .source import Pull


@dataclass(frozen=True, kw_only=True)
class Proxy:
    """An HTTP, HTTPS or SOCKS5 proxy. Git over SSH needs SOCKS5."""

    address: str = field(repr=False)
    username: str | None = None
    password: SecretValue | None = field(default=None, repr=False)


def check_proxy(proxy: Proxy) -> None:
    checks.instance("proxy", proxy, Proxy)
    checks.url("proxy's address", proxy.address, "http", "https", "socks5")
    if (proxy.username is None) != (proxy.password is None):
        raise ConfigError("proxy's username and password go together; pass both.")
    if proxy.password is not None:
        checks.text("proxy's username", proxy.username)
        check_secret("proxy's password", proxy.password)


def check_certificate(pem: str) -> None:
    checks.instance("ca_certificate", pem, str)
    if not is_token(pem) and ("-----BEGIN CERTIFICATE-----" not in pem or "PRIVATE KEY" in pem):
        raise ConfigError("ca_certificate is not PEM certificates alone; decode it if it is base64, read it if a path.")


def add_proxy(pull: "Pull", proxy: Proxy | None) -> None:
    if proxy is not None:
        pull.spec["proxySecretRef"] = pull.add_secret("proxy", present(**vars(proxy)))
        pull.credentials |= present(**{"proxy's password": proxy.password})


def add_certificate(pull: "Pull", pem: str | None) -> None:
    """For every kind but Git, which has it in the Secret with the credentials."""
    if pem is not None:
        pull.spec["certSecretRef"] = pull.add_secret("ca", {"ca.crt": pem})
