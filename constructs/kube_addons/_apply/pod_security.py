"""Sets a namespace's level in the Pod Security Standards."""

from typing import Literal

from .._options.errors import ConfigError
from .owner import Owner

PodSecurity = Literal["restricted", "baseline", "privileged"]

BUILT_IN_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")
"""A chart's add-on never makes, labels or deletes these."""


def enforcing(owner: Owner, namespace: str, level: PodSecurity) -> dict[str, str]:
    """Returns the label that enforces the level. It refuses a level that differs from another add-on's."""
    if owner.enabled:
        first_level, first = owner.inventory.pod_security.setdefault(namespace, (level, owner.path))
        if first_level != level:
            raise ConfigError(f"{first} makes the namespace {namespace} {first_level}, not {level}; use another one.")
    return {"pod-security.kubernetes.io/enforce": level}
