"""Finds the stacks of an app or folder, synthesizing the app if need be."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .._objects.files.vendoring import PROGRESS
from .errors import StackError, WrongCall

CONFIGURATION_FILE = "cdk.tf.json"


@dataclass(frozen=True)
class Block:
    """A resource or data source."""

    mode: str
    type: str
    name: str
    body: dict[str, Any] = field(repr=False)

    @property
    def address(self) -> str:
        return f"{'data.' if self.mode == 'data' else ''}{self.type}.{self.name}"

    @property
    def provider(self) -> str:
        return str(self.body.get("provider") or self.type.partition("_")[0])

    @property
    def note(self) -> dict[str, Any]:
        """What CDKTF and the add-ons say about the block."""
        note = self.body.get("//")
        return note if isinstance(note, dict) else {}


@dataclass(frozen=True)
class Stack:
    name: str
    folder: Path
    configuration: dict[str, Any] = field(repr=False)
    dependencies: Sequence[str] = ()
    """The stacks that CDKTF deploys before it."""


def blocks(configuration: dict[str, Any]) -> Iterator[Block]:
    for mode in ("resource", "data"):
        for kind, by_name in configuration.get(mode, {}).items():
            for name, body in by_name.items():
                yield Block(mode, kind, name, body)


def find_stacks(
    folder: Path, outdir: Path | None = None, environment: Callable[[], Mapping[str, str]] = dict
) -> list[Stack]:
    """``folder`` is one stack's, CDKTF's output folder, or an app's.

    An app is synthesized into ``outdir``, or else its own output folder, with those variables.
    """
    if (folder / CONFIGURATION_FILE).is_file():
        return [_read(folder)]
    if (folder / "cdktf.json").is_file():
        return synthesized_stacks(folder, outdir, environment())
    return _stacks_in(folder, f"{folder} has no cdktf.json, no {CONFIGURATION_FILE} and no stacks folder.")


def synthesized_stacks(project: Path, outdir: Path | None, environment: Mapping[str, str]) -> list[Stack]:
    written = _synthesize(project, outdir, environment)
    advice = "Does it call app.synth()? If it passes an outdir to App, set that as `output` in cdktf.json instead."
    return _stacks_in(written, f"The app in {project} made no stack. {advice}")


def check_variables(stacks: Sequence[Stack], names: Iterable[str]) -> None:
    declared = {name for stack in stacks for name in stack.configuration.get("variable", {})}
    if unknown := sorted({*names} - declared):
        raise WrongCall(f"No stack declares the variable {', '.join(unknown)}.")


def _stacks_in(outdir: Path, complaint: str) -> list[Stack]:
    folders = [path.parent for path in sorted(outdir.glob(f"stacks/*/{CONFIGURATION_FILE}"))]
    # An app that is run without the CLI leaves the folders of stacks that it no longer has.
    manifest = outdir / "manifest.json"
    current = _read_object(manifest).get("stacks") if manifest.is_file() else None
    listed = current if isinstance(current, dict) else {folder.name: {} for folder in folders}
    stacks = [
        replace(_read(folder), dependencies=listed[folder.name].get("dependencies", ()))
        for folder in folders
        if folder.name in listed
    ]
    if not stacks:
        raise WrongCall(complaint)
    return stacks


def _read_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise WrongCall(f"{path} cannot be read: {error}") from None
    if not isinstance(content, dict):
        raise WrongCall(f"{path} is not a JSON object.")
    return content


def _read(folder: Path) -> Stack:
    configuration = _read_object(folder / CONFIGURATION_FILE)
    depths = {"resource": 3, "data": 3, "variable": 2, "module": 2, "provider": 1, "terraform": 1, "locals": 1}
    for key, depth in depths.items():
        if not _is_nested_object(configuration.get(key, {}), depth):
            raise WrongCall(f"{folder / CONFIGURATION_FILE}: {key!r} is not laid out as CDKTF writes it.")
    return Stack(folder.resolve().name, folder, configuration)


def _is_nested_object(value: object, depth: int) -> bool:
    return depth == 0 or (
        isinstance(value, dict) and all(_is_nested_object(item, depth - 1) for item in value.values())
    )


def _synthesize(project: Path, outdir: Path | None, environment: Mapping[str, str]) -> Path:
    settings = _read_object(project / "cdktf.json")
    if not isinstance(settings.get("app"), str):
        raise WrongCall(f"{project / 'cdktf.json'} names no app.")
    outdir = (outdir or project / settings.get("output", "cdktf.out")).absolute()
    outdir.mkdir(parents=True, exist_ok=True)
    context = {"CDKTF_OUTDIR": str(outdir), "CDKTF_CONTEXT_JSON": json.dumps(settings.get("context", {}))}
    with tempfile.TemporaryFile("w+") as printed:
        app = subprocess.Popen(
            settings["app"],
            shell=True,
            cwd=project,
            env={**os.environ, **environment, **context},
            stdin=subprocess.DEVNULL,
            stdout=printed,
            stderr=subprocess.PIPE,
            text=True,
        )
        with app:
            errors = "".join(filter(_is_no_progress, app.stderr or ())).strip()
        if app.returncode:
            printed.seek(0)
            raise StackError(f"`{settings['app']}` failed:\n{errors or printed.read().strip()}")
    return outdir


def _is_no_progress(line: str) -> bool:
    """A download may take long, so the user sees those lines as they come."""
    if line.startswith(PROGRESS):
        print(line.removeprefix(PROGRESS), end="", file=sys.stderr, flush=True)
    return not line.startswith(PROGRESS)


def as_environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Synth reads the variables in a name or address from these."""
    return {f"TF_VAR_{name}": value for name, value in variables.items()}
