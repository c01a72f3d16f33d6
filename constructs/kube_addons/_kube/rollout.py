"""How the kubectl provider is told that a workload has rolled out.

Its own ``wait_for_rollout`` reacts to changes only, so it hangs on a workload that is ready already: on
adoption, or when only a Terraform setting changed. ``wait_for`` also sees the present state, but can only
match a field, printed as a Go map with sorted keys, against a regular expression.
"""

from .._terraform.expressions import EACH_KEY, fn, variable
from .._terraform.site import Site
from .._terraform.templates import template

# An index into a map leaves the provider's query at the root of the object.
_WHOLE_OBJECT = "[0]"


def _equal(first: str, second: str, *, before: str = "") -> str:
    """A pattern for two fields with the same number, and the text ``before`` the second one.

    Go's regular expressions have no back references, so it lists the ten cases of the last digit. Numbers that
    differ by a multiple of ten pass as equal.
    """
    cases = (rf"[ \[]{first}:\d*{digit} .*{before}[ \[]{second}:\d*{digit}[ \]]" for digit in range(10))
    return "(?s)" + "|".join(cases)


def _observed(before: str = "") -> str:
    return _equal("generation", "observedGeneration", before=before)


# A status with no unavailableReplicas and some updated Pod, or with no Pod at all.
_ALL_AVAILABLE = r" replicas:\d+(?: terminatingReplicas:\d+)? updatedReplicas:\d+\]\]$|[ \[]replicas:0 "
_UPDATES_BY_HAND = r"type:OnDelete|partition:[1-9]|[ \[]replicas:0 "

ROLLED_OUT = {
    "Deployment": [_observed(before="reason:NewReplicaSetAvailable.*"), _ALL_AVAILABLE],
    "DaemonSet": [_observed(before=r" numberReady:\d+")],
    "StatefulSet": [
        _observed(),
        _equal("replicas", "availableReplicas"),
        f"{_equal('replicas', 'updatedReplicas')}|{_UPDATES_BY_HAND}",
    ],
}
"""What an object of each kind must match, all of it, once it has rolled out."""


def wait_for_rollout(site: Site) -> dict[str, object]:
    """The ``wait_for`` block of a resource whose ``each.key`` is an object key."""
    by_kind = {template(kind): list(map(template, patterns)) for kind, patterns in ROLLED_OUT.items()}
    kind = fn.trimprefix(fn.regex("^apps/[^/]+", EACH_KEY), "apps/")
    field = {
        # Any other kind matches at once.
        "for_each": fn.try_(site.local("rolled_out", by_kind).at(kind), ["."]),
        "content": {"key": _WHOLE_OBJECT, "value": variable("field.value"), "value_type": "regex"},
    }
    return {"dynamic": {"field": field}}
