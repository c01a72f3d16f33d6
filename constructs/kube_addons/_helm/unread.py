"""Decides which objects of a release a plan may look up. All that a lookup reads is in the state."""

from .._charts.release import Release
from .._objects.charts.contents import Contents
from .._objects.identity import SECRET_KEY

# A release seldom lacks the first kinds, and the state needs little room for them.
_SAMPLED_KINDS = (
    "core/ServiceAccount",
    "core/Service",
    "core/ConfigMap",
    "apps/Deployment",
    "apps/StatefulSet",
    "apps/DaemonSet",
    "batch/CronJob",
)


def unread_in(release: Release, contents: Contents) -> list[str]:
    """Returns the key of each Secret, and of each other object that may hold a write-only value."""
    return [
        item.key
        for item in contents.steady
        if item.key.startswith(SECRET_KEY) or (release.write_only and not contents.has_steady_text(item))
    ]


def samples_of(release: Release, contents: Contents) -> list[str]:
    """Returns the keys of up to two objects that show whether the release exists."""
    unread = set(unread_in(release, contents))
    fit = [item for key, item in sorted(contents.held.items()) if key not in unread and not item.is_kept]
    first_of_kinds = (next((item.key for item in fit if item.kind == kind), None) for kind in _SAMPLED_KINDS)
    return list(filter(None, first_of_kinds))[:2]
