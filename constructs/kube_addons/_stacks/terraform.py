"""Runs the user's own Terraform or OpenTofu on a real stack, with the user's environment. It never applies."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .errors import StackError, WrongCall


@dataclass(frozen=True)
class Terraform:
    program: str
    variables: Sequence[str] = field(default=(), repr=False)
    """The ``-var`` and ``-var-file`` flags."""
    environment: Mapping[str, str] = field(default_factory=dict)

    def init(self, folder: Path) -> None:
        self._run(folder, "init", "-input=false")

    def plan(self, folder: Path, *flags: str) -> Any:
        """What ``show -json`` prints of a new plan. It takes no lock, since it writes no state."""
        # The file holds secrets, and only its owner can enter this folder.
        with tempfile.TemporaryDirectory(prefix="kube-addons-") as scratch:
            saved = Path(scratch, "plan")
            self._run(folder, "plan", "-input=false", "-lock=false", f"-out={saved}", *self.variables, *flags)
            return self.show(folder, saved)

    def show(self, folder: Path, saved_plan: Path) -> Any:
        return json.loads(self._run(folder, "show", "-json", str(saved_plan.absolute())))

    def _run(self, folder: Path, command: str, *arguments: str) -> str:
        if not (program := shutil.which(self.program)):
            raise WrongCall(f"{self.program} is not on PATH.")
        result = subprocess.run(
            [program, command, "-no-color", *arguments],
            cwd=folder,
            env={**os.environ, "CHECKPOINT_DISABLE": "1", **self.environment},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        if result.returncode:
            raise StackError(f"`{self.program} {command}` failed:\n{result.stderr.strip()}")
        return result.stdout


def terraform_of(*, tofu: bool, variables: Sequence[str]) -> Terraform:
    """CDKTF reads the same variable."""
    return Terraform("tofu" if tofu else os.environ.get("TERRAFORM_BINARY_NAME", "terraform"), variables)
