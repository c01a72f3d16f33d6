"""Git addresses and SSH host keys."""

import base64
import binascii
import hmac
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import AnyText
from .._options.tokens import is_token

KnownHosts = AnyText | Sequence[AnyText]
DEFAULT_KNOWN_HOSTS = (
    "github.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBEmKSENjQEezOmxkZMy7o"
    "pKgwFB9nkt5YRrYMjNuG5N87uRgg6CLrbo5wAdT/y6v0mKV0U2w0WZ2YB/++Tpockg=",
    "gitlab.com ecdsa-sha2-nistp256 AAAAE2VjZHNhLXNoYTItbmlzdHAyNTYAAAAIbmlzdHAyNTYAAABBBFSMqzJeV9rUzU4kWitGj"
    "eR4PWSa29SPqJ1fVkhtj3Hw9xjLVXVYrU9QlYWrOLXBpQ6KWjbjTDTdDkoohFzgbEY=",
)

_SCP_LIKE = re.compile(r"(?P<scheme>ssh://)?(?P<host>[-\w.]+@(?:[-\w.]+|\[[0-9a-fA-F:]+\])):(?P<path>\S+)")


def normalize_git_url(url: str) -> str:
    """``git@host:org/repo.git`` and ``git@host:2222/org/repo.git`` become ``ssh://`` URLs."""
    if match := _SCP_LIKE.fullmatch(url):
        has_port = re.match(r"\d+/" if match["scheme"] else r"\d+/.+/", match["path"])
        url = f"ssh://{match['host']}{':' if has_port else '/'}{match['path'].lstrip('/')}"
    checks.url("url", url, "ssh", "https", "http")
    if not is_token(url) and not urlsplit(url).path.strip("/"):
        checks.refuse("url", url, "an address that includes the repository's path")
    return url


def known_hosts_text(known_hosts: str | Sequence[str], url: str) -> str:
    """The file's content, checked to cover the host of an ``ssh://`` URL."""
    if not isinstance(known_hosts, str):
        checks.sequence("known_hosts", known_hosts)
    text = known_hosts if isinstance(known_hosts, str) else "\n".join(known_hosts)
    authority = url.removeprefix("ssh://").partition("/")[0]
    if is_token(text) or is_token(authority):
        return text
    parts = urlsplit(f"ssh://{authority}")
    port = parts.port or 22
    host = str(parts.hostname) if port == 22 else f"[{parts.hostname}]:{port}"
    if not any([_covers(line, host) for line in text.splitlines()]):  # noqa: C419  (checks every line)
        scan = f"ssh-keyscan {'' if port == 22 else f'-p {port} '}{parts.hostname}"
        raise ConfigError(f"known_hosts has no key for {host}; check what `{scan}` prints and pass it as known_hosts=.")
    return text


def _covers(line: str, host: str) -> bool:
    fields = line.split()
    if not fields or fields[0].startswith("#") or fields[0] == "@revoked":
        return False
    if fields[0] == "@cert-authority":
        fields = fields[1:]
    try:
        names, _, key, *_ = fields
        base64.b64decode(key, validate=True)
        if names.startswith("|1|"):
            salt, digest = map(base64.b64decode, names[3:].split("|"))
            return hmac.digest(salt, host.encode(), "sha1") == digest
    except (ValueError, binascii.Error):
        raise ConfigError("a line of known_hosts is not of the form 'host key-type base64-key'.") from None
    # Brackets enclose a host with a port here, and are no character class.
    matching = [name for name in names.lower().split(",") if fnmatchcase(host, name.lstrip("!").replace("[", "[[]"))]
    return bool(matching) and not any(name.startswith("!") for name in matching)
