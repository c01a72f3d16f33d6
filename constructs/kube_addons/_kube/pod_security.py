"""A namespace's level in the Pod Security Standards."""

from typing import TYPE_CHECKING, Literal, get_args

from .._options import checks
from .._options.errors import ConfigError

if TYPE_CHECKING:
    from .addon_site import AddonSite

PodSecurity = Literal["restricted", "baseline", "privileged"]

BUILT_IN_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
"""A chart's add-on never makes, labels or deletes these."""


def enforcing(site: "AddonSite", namespace: str, level: PodSecurity) -> dict[str, str]:
    """The namespace's label. Two add-ons that gave it different levels would undo each other with every deploy."""
    checks.one_of("pod_security", level, get_args(PodSecurity))
    if site.enabled:
        first_level, owner = site.cluster.pod_security.setdefault(namespace, (level, site.path))
        if first_level != level:
            raise ConfigError(f"{owner} makes the namespace {namespace} {first_level}, not {level}; use another one.")
    return {"pod-security.kubernetes.io/enforce": level}
