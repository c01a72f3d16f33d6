"""Runs Terraform or OpenTofu in a throwaway folder."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._errors import TerraformError
from ._processes import run


@dataclass(frozen=True)
class Change:
    """One resource that a plan would touch, with its attributes before and after."""

    address: str
    actions: tuple[str, ...]
    before: Mapping[str, Any] = field(repr=False)
    after: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True)
class Plan:
    """What `terraform plan` found."""

    changes: list[Change]
    """Every resource that the plan would touch or import."""
    is_empty: bool
    text: str = field(repr=False)


class Workspace:
    """A folder in which Terraform runs a configuration as it is. Get one from ``Sandbox.workspace``.

    It redirects no provider, so synthesize with the sandbox's environment, or use ``rehearse``.
    """

    def __init__(self, folder: Path, program: str, environment: Mapping[str, str]) -> None:
        self.folder = folder
        self.environment = dict(environment)
        self._program = program

    def load(self, configuration: Mapping[str, Any], *, assets: Path | None = None) -> None:
        """Make this Terraform JSON the configuration, with local state in place of its backend.

        ``assets`` is the folder of that name beside the stack's ``cdk.tf.json``. A stack may have none.
        """
        if assets is not None and assets.is_dir():
            shutil.copytree(assets, self.folder / "assets", dirs_exist_ok=True)
        settings = {
            key: value for key, value in configuration.get("terraform", {}).items() if key not in ("backend", "cloud")
        }
        (self.folder / "cdk.tf.json").write_text(json.dumps({**configuration, "terraform": settings}, indent=1))
        self.run("init", "-input=false")
        # Each command would hash every provider again, which can take longer than a plan. They are the toolchain's own.
        if (lock := self.folder / ".terraform.lock.hcl").exists():
            lock.write_text(re.sub(r"(?s)  hashes = \[.*?\]\n", "", lock.read_text()))

    def run(self, command: str, *arguments: str) -> str:
        """Runs that command of Terraform, and gives its output."""
        return self._run(command, *arguments)[1]

    def plan(self, *arguments: str) -> Plan:
        """Plans, with these further arguments."""
        status, text = self._run("plan", "-input=false", "-detailed-exitcode", "-out=plan", *arguments, allowed=(0, 2))
        if status == 0:
            return Plan([], True, text)
        changes = [
            Change(
                item["address"],
                tuple(change["actions"]),
                change.get("before") or {},
                change.get("after") or {},
            )
            for item in json.loads(self.run("show", "-json", "plan")).get("resource_changes", [])
            if item["mode"] == "managed"
            if (change := item["change"])["actions"] != ["no-op"] or "importing" in change
        ]
        return Plan(changes, False, text)

    def apply(self, *arguments: str) -> str:
        """Applies with no question, and gives the output."""
        return self.run("apply", "-input=false", "-auto-approve", *arguments)

    def destroy(self, *arguments: str) -> str:
        """Destroys with no question, and gives the output."""
        return self.run("destroy", "-input=false", "-auto-approve", *arguments)

    def outputs(self) -> dict[str, Any]:
        """The value of each output, by its name."""
        return {name: output["value"] for name, output in json.loads(self.run("output", "-json")).items()}

    def _run(self, command: str, *arguments: str, allowed: tuple[int, ...] = (0,)) -> tuple[int, str]:
        environment = {**self.environment, "TF_CLI_ARGS": "-no-color"}
        result = run([self._program, *command.split(), *arguments], environment, self.folder)
        if result.returncode not in allowed:
            error = TerraformError(result.stderr.strip() or result.stdout.strip())
            error.add_note(result.stdout)
            raise error
        return result.returncode, result.stdout
