"""How the kubectl provider is told that a workload has rolled out.

Its own ``wait_for_rollout`` reacts to changes only, so it hangs on a workload that is ready already: on
adoption, or when only a Terraform setting changed. ``wait_for`` also sees the present state, but can only
match a field, printed as a Go map with sorted keys, against a regular expression.
"""


def _equal(first: str, second: str, *, before: str = "") -> str:
    """A pattern for two fields with the same number, and the text ``before`` the second one.

    Go's regular expressions have no back references, so it lists the ten cases of the last digit. Numbers that
    differ by a multiple of ten pass as equal.
    """
    cases = (rf"[ \[]{first}:\d*{digit} .*{before}[ \[]{second}:\d*{digit}[ \]]" for digit in range(10))
    return f"(?s:{'|'.join(cases)})"


def _observed(before: str = "") -> str:
    return _equal("generation", "observedGeneration", before=before)


OBSERVED = _observed()
"""What an object matches once its controller has seen its present version."""

# A status with no unavailableReplicas and some updated Pod, or with no Pod at all.
_ALL_AVAILABLE = r" replicas:\d+(?: terminatingReplicas:\d+)? updatedReplicas:\d+\]\]$|[ \[]replicas:0 "
# Nothing rolls out until someone resumes it. In the spec, these keys follow each other.
_PAUSED = r"[ \[]paused:true progressDeadlineSeconds:"
_UPDATES_BY_HAND = r"type:OnDelete|partition:[1-9]|[ \[]replicas:0 "

ROLLED_OUT = {
    "Deployment": [
        f"{pattern}|{_PAUSED}" for pattern in (_observed(before="reason:NewReplicaSetAvailable.*"), _ALL_AVAILABLE)
    ],
    "DaemonSet": [_observed(before=r" numberReady:\d+")],
    "StatefulSet": [
        _observed(),
        _equal("replicas", "availableReplicas"),
        f"{_equal('replicas', 'updatedReplicas')}|{_UPDATES_BY_HAND}",
    ],
}
"""What an object of each kind must match, all of it, once it has rolled out."""

PAST_DEADLINE = _observed(before="reason:ProgressDeadlineExceeded.*")
"""What a Deployment matches once its controller has given up on the present version."""
