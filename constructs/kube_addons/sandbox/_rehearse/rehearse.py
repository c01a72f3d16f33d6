"""The entry point of a rehearsal."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from .._errors import UsageError
from .._services import running
from .redirect import disconnected
from .refusals import refusals
from .report import Report, StackResult
from .run import Options, Rehearsal
from .stack import Stack, blocks, find_stacks

Folder = str | os.PathLike[str]


def rehearse(
    folder: Folder = ".",
    *,
    upgrade_from: Folder | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Sequence[Folder] = (),
    mirror: Folder | None = None,
    online: bool = False,
    tofu: bool = False,
    progress: Callable[[str], None] = lambda message: None,
) -> Report:
    """Apply, plan again and destroy each stack on a fresh sandbox. See docs/sandbox.md.

    ``folder`` and ``upgrade_from`` are each an app's folder, CDKTF's output folder or one stack's.
    """
    options = Options(variables or {}, [Path(path) for path in var_files], tofu, progress)
    for path in options.var_files:
        if not path.is_file():
            raise UsageError(f"The variable file {path} does not exist.")
    with tempfile.TemporaryDirectory(prefix="kube-addons-") as scratch:
        progress("reading the stacks")
        stacks = find_stacks(Path(folder), Path(scratch, "new"))
        old = [] if upgrade_from is None else find_stacks(Path(upgrade_from), Path(scratch, "old"))
        earlier = _pair(stacks, old)
        declared = {name for stack in (*stacks, *old) for name in stack.configuration.get("variable", {})}
        if unknown := sorted(options.variables.keys() - declared):
            raise UsageError(f"No stack declares the variable {', '.join(unknown)}.")
        refused = [
            StackResult(stack.name, problems=[f"Refused, so nothing was run: {reason}" for reason in reasons])
            for stack in (*stacks, *old)
            if (reasons := refusals(stack, disconnected(stack)))
        ]
        if refused:
            return Report(refused)
        results = []
        for stack in stacks:
            progress(f"{stack.name}: starting a sandbox")
            with running(mirror, online) as sandbox:
                results.append(Rehearsal(sandbox, stack, options).run(earlier.get(stack.name)))
            if old:
                results[-1].notes += _blind_spots(stack, earlier.get(stack.name))
        return Report(results)


def _blind_spots(stack: Stack, old: Stack | None) -> list[str]:
    """Why the rehearsal of an upgrade may show less than the real one does."""
    if old is None:
        return ["No old stack has this name, so it was rehearsed as a first deploy."]
    before, after = ({str(block.body.get("chart")) for block in blocks(item.configuration)} for item in (old, stack))
    notes = [
        f"Both versions install {chart} as it is now. To rehearse a change to it, give each its own path."
        for chart in sorted(before & after)
        if os.path.isabs(chart)
    ]
    if old.configuration == stack.configuration:
        notes.append("The old version is the same as the new one.")
    return notes


def _pair(stacks: list[Stack], old: list[Stack]) -> dict[str, Stack]:
    """The old version of each stack that has one."""
    if len(stacks) == len(old) == 1:
        return {stacks[0].name: old[0]}
    earlier = {stack.name: stack for stack in old}
    if old and not any(stack.name in earlier for stack in stacks):
        raise UsageError(
            f"No stack has the name of an old one ({', '.join(earlier)}); name one stack folder on each side."
        )
    return earlier
