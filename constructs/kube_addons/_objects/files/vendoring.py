"""What a synth and the commands or sandbox that run it tell each other."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

PROGRESS = "kube-addons: "
"""Starts each line of progress, which the commands pass on from the app's standard error."""
SANDBOX_MIRROR = "kube-addons-sandbox"
"""Ends the address of the sandbox's mirror."""
VARIABLE = "KUBE_ADDONS_VENDORING"
COMMENT = "kube-addons-vendoring"
"""The comment of each stack in which the app answers the command."""


@dataclass(frozen=True)
class Request:
    staging: Path
    """Where the app puts each file that it uses."""
    updates: bool = False
    checks: bool = False

    def as_environment(self) -> dict[str, str]:
        return {VARIABLE: json.dumps([str(self.staging.absolute()), self.updates, self.checks])}


def vendoring() -> Request | None:
    """None in an ordinary synth."""
    if not os.environ.get(VARIABLE):
        return None
    staging, updates, checks = json.loads(os.environ[VARIABLE])
    return Request(Path(staging), updates, checks)
