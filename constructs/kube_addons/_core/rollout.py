"""How the kubectl provider is told that a workload has rolled out.

Its own ``wait_for_rollout`` reacts to changes only, so it hangs on a workload that is ready already: on
adoption, or when only a Terraform setting changed. ``wait_for`` also sees the present state, but can only
match one field, printed as a Go map with sorted keys, against a regular expression.
"""

from typing import Any

from .text import interpolate, quote

# An index into a map leaves the provider's query at the root of the object.
_WHOLE_OBJECT = "[0]"


def _equal(first: str, second: str) -> str:
    """Go's regular expressions have no back references, so this compares the last digits."""
    return "|".join(rf"[ \[]{first}:\d*{digit} .* {second}:\d*{digit}[ \]]" for digit in range(10))


_OBSERVED = "(?s)" + _equal("generation", "observedGeneration")
_READY = {
    "Deployment": r"reason:NewReplicaSetAvailable.* observedGeneration:\d+"
    r"(?: readyReplicas:\d+ replicas:\d+ (?:terminatingReplicas:\d+ )?updatedReplicas:\d+"
    r"| terminatingReplicas:\d+)?\]$",
    "DaemonSet": r"numberReady:\d+ observedGeneration:",
    "StatefulSet": _equal("availableReplicas", "replicas"),
}


def wait_for_rollout() -> dict[str, Any]:
    """The ``wait_for`` block of a resource whose ``each.key`` is an object key."""

    def field(key: str, patterns: dict[str, str]) -> dict[str, str]:
        table = ", ".join(f"{kind} = {quote(pattern)}" for kind, pattern in patterns.items())
        kind = 'split("/", each.key)[1]'
        return {
            "key": interpolate(f'contains({list(patterns)}, {kind}) ? {quote(key)} : "kind"'.replace("'", '"')),
            "value": interpolate(f'lookup({{{table}}}, {kind}, ".")'),
            "value_type": "regex",
        }

    return {"field": [field(_WHOLE_OBJECT, dict.fromkeys(_READY, _OBSERVED)), field("status", _READY)]}
