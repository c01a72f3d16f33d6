"""Versions and addresses of the files that add-ons download."""

import os
from typing import TYPE_CHECKING

from kube_addons_providers.values import Value

from .._options import checks
from .._options.tokens import is_token
from .._terraform.expressions import fn
from .._terraform.templates import template

if TYPE_CHECKING:
    from .._terraform.site import Site

MIRROR_VARIABLE = "KUBE_ADDONS_MIRROR"
MIRROR_CONTEXT = "kube-addons:mirror"


def mirror_of(site: "Site") -> str | None:
    """The mirror's address, ending in a slash, if one is set."""
    mirror = os.environ.get(MIRROR_VARIABLE) or site.node.try_get_context(MIRROR_CONTEXT)
    if not mirror:
        return None
    checks.url(f"the mirror ({MIRROR_VARIABLE} or context {MIRROR_CONTEXT})", mirror, "https", "http")
    return str(mirror).rstrip("/") + "/"


def mirrored(site: "Site", url: str) -> Value:
    """The URL, as ``<mirror>/host/path`` if it is HTTPS and a mirror is set."""
    if (prefix := mirror_of(site)) is None:
        return template(url)
    if url.startswith("https://"):
        return template(prefix + url.removeprefix("https://"))
    return fn.replace(site.expression(url), "/^https:../", site.expression(prefix)) if is_token(url) else template(url)


def full_version(site: "Site", version: str, prefix: str = "v") -> str:
    """The version with exactly that prefix, whether or not it was typed with a ``v``."""
    checks.matches("version", version, r"v?\d+\.\d+\.\d+(?:-[-\w.]+)?", f"a full version such as '{prefix}1.2.3'")
    if not is_token(version):
        return prefix + version.removeprefix("v")
    return site.token(site.local("version", template(prefix, fn.trimprefix(site.expression(version), "v"))))
