"""The entries of a diff. Nothing sensitive ever gets into one, so no format has to leave anything out."""

from dataclasses import dataclass, field
from typing import Literal

Action = Literal["deleted", "kept", "changed", "created", "drifted"]
ACTIONS: tuple[Action, ...] = ("deleted", "kept", "changed", "created", "drifted")

DROPPED = "no longer in the app"
"""Stands for an add-on. No address names one, so a plan cannot tell which has had such a thing."""
HIDDEN, UNKNOWN = "(hidden)", "(known after apply)"


@dataclass(frozen=True)
class Field:
    """Each side is JSON, ``HIDDEN``, ``UNKNOWN``, or None where the field is not set."""

    path: str
    before: str | None
    after: str | None


@dataclass
class Entry:
    action: Action
    kind: str
    name: str
    notes: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """Of a unified diff, or a list whose items each start with a sign."""
    warnings: list[str] = field(default_factory=list)


@dataclass
class AddonDiff:
    name: str
    is_new: bool
    entries: list[Entry] = field(default_factory=list)


@dataclass
class StackDiff:
    name: str
    addons: list[AddonDiff]
    has_changes: bool
    """As Terraform counts them, so records, waits and outputs count too."""
    unseen: list[str] = field(default_factory=list)
    """What it could not look at, and why."""

    def count(self, action: Action) -> int:
        return sum(entry.action == action for addon in self.addons for entry in addon.entries)
