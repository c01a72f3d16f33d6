"""What a rehearsal found."""

import json
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ..._table import table

STEPS = ("apply", "settle", "destroy")


@dataclass
class AddonResult:
    name: str
    type: str
    resources: int = 0
    steps: dict[str, str] = field(default_factory=lambda: dict.fromkeys(STEPS, "not run"))
    """``ok``, ``failed`` or ``not run`` for each of apply, settle and destroy."""


@dataclass(frozen=True)
class Removal:
    """Something that an upgrade deletes or replaces."""

    object: str
    action: str
    protected: bool


@dataclass(frozen=True)
class Stub:
    """A value that the stack reads of something that is not run, or such a block of which it reads nothing."""

    address: str
    value: Any
    source: Literal["placeholder", "given", "argument", "output", "unread"]

    def __str__(self) -> str:
        words = {"given": "as given", "argument": "as the app sets it", "unread": "nothing is read of it"}
        shown = json.dumps(self.value)
        return words.get(self.source) or (shown if len(shown) < 70 else f"{shown[:67]}...")


@dataclass
class StackResult:
    name: str
    addons: list[AddonResult] = field(default_factory=list)
    removals: list[Removal] | None = None
    """None unless an upgrade was rehearsed."""
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    stubs: list[Stub] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"Stack {self.name}: {'FAILED' if self.problems else 'ok'}"]
        rows = [[addon.name, addon.type, str(addon.resources), *addon.steps.values()] for addon in self.addons]
        if rows:
            lines += table([["ADD-ON", "TYPE", "RESOURCES", *map(str.upper, STEPS)], *rows])
        if self.removals is not None:
            lines.append(f"  The upgrade deletes or replaces{':' if self.removals else ' nothing.'}")
            lines += [f"    {item.action:7} {item.object}{'  (protected)' * item.protected}" for item in self.removals]
        if self.stubs:
            lines += [
                "  Stubbed, and never run:",
                *(f"  {row}" for row in table([[s.address, str(s)] for s in self.stubs])),
            ]
        lines += [f"  Note: {note}" for note in self.notes]
        lines += [textwrap.indent(problem, "  ") for problem in self.problems]
        return "\n".join(lines)


@dataclass(repr=False)
class Report:
    """What a rehearsal found in each stack. Print it for the text of `kube-addons rehearse`."""

    stacks: list[StackResult]

    @property
    def ok(self) -> bool:
        """Whether every stack held."""
        return not any(stack.problems for stack in self.stacks)

    def to_json(self) -> dict[str, Any]:
        """The report as `kube-addons rehearse --json` prints it."""
        return {"ok": self.ok, "stacks": [{"ok": not stack.problems, **asdict(stack)} for stack in self.stacks]}

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self.stacks))
