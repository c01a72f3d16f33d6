"""The entry point of a rehearsal."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ..._stacks.stack import Stack, blocks
from .._control_plane import ControlPlane
from .._errors import UsageError
from .._services import Services, mirror_folder, running
from .order import groups
from .redirect import Redirector, disconnected
from .refusals import refusals
from .report import Report, StackResult
from .run import Options, Rehearsal
from .stubs import Stubs
from .synth import Synth

Folder = str | os.PathLike[str]


def rehearse(
    folder: Folder = ".",
    *,
    upgrade_from: Folder | None = None,
    variables: Mapping[str, str] | None = None,
    var_files: Sequence[Folder] = (),
    stubs: Mapping[str, Any] | None = None,
    repositories: Mapping[str, Folder] | None = None,
    mirror: Folder | None = None,
    online: bool = False,
    tofu: bool = False,
    progress: Callable[[str], None] = lambda message: None,
) -> Report:
    """Applies each stack on a sandbox, plans it again, and destroys it.

    Args:
        folder: An app's folder, CDKTF's output folder, or one stack's.
        upgrade_from: The same of an earlier version, which is applied first.
        variables: The values of Terraform variables.
        var_files: Files with more of those.
        stubs: By address, values for what is not run.
        repositories: By ``owner/name``, a folder with the files of a repository that exists.
        mirror: A folder that holds ``https://host/path`` at ``host/path``.
        online: Download what the mirror lacks.
        tofu: Use OpenTofu.
        progress: It is called with a line at each step.
    """
    contents = {name: Path(path).absolute() for name, path in (repositories or {}).items()}
    options = Options(variables or {}, [Path(path) for path in var_files], stubs or {}, contents, tofu, progress)
    for name, path in contents.items():
        if not path.is_dir():
            raise UsageError(f"The folder {path} for the repository {name} does not exist.")
    for path in options.var_files:
        if not path.is_file():
            raise UsageError(f"The variable file {path} does not exist.")
    with tempfile.TemporaryDirectory(prefix="kube-addons-") as scratch:
        progress("reading the stacks")
        with ExitStack() as cleanup:
            synth = Synth(None if mirror is None else mirror_folder(mirror), online, options.variables, cleanup)
            stacks = synth.stacks_of(folder, Path(scratch, "new"))
            old = [] if upgrade_from is None else synth.stacks_of(upgrade_from, Path(scratch, "old"))
        earlier = _pair(stacks, old)
        declared = {name for stack in (*stacks, *old) for name in stack.configuration.get("variable", {})}
        if unknown := sorted(options.variables.keys() - declared):
            raise UsageError(f"No stack declares the variable {', '.join(unknown)}.")
        if refused := _refused([*stacks, *old], options.stubs):
            return Report(refused)
        results: list[StackResult] = []
        served: set[str] = set()
        for group in groups(stacks):
            progress(f"{', '.join(stack.name for stack in group)}: starting a sandbox")
            with running(mirror, online) as sandbox:
                of_group = _rehearse_together(sandbox, group, earlier, options)
                served |= {item.full_name for item in sandbox.git.repositories if item.has_users_files}
            for stack, result in zip(group, of_group, strict=True):
                result.notes += [
                    *synth.notes,
                    *sandbox.mirror.notes,
                    *(_blind_spots(stack, earlier.get(stack.name)) if old else ()),
                ]
            results += of_group
        for name in sorted(contents.keys() - served):
            results[0].problems.append(f"No stack expects the repository {name}, so its files were not used.")
        return Report(results)


def _refused(stacks: Sequence[Stack], given: Mapping[str, Any]) -> list[StackResult]:
    stubs = [Stubs(given) for _ in stacks]
    reasons = [refusals(stack, disconnected(stack, own)) for stack, own in zip(stacks, stubs, strict=True)]
    if unused := sorted(given.keys() - {address for own in stubs for address in own.used}):
        read = sorted({stub.address for own in stubs for stub in own.report if stub.source != "unread"})
        raise UsageError(f"No stack reads a stub {', '.join(unused)}. These are read: {', '.join(read) or 'none'}.")
    return [
        StackResult(stack.name, problems=[f"Refused, so nothing was run: {reason}" for reason in found])
        for stack, found in zip(stacks, reasons, strict=True)
        if found
    ]


def _rehearse_together(
    sandbox: Services, stacks: Sequence[Stack], earlier: Mapping[str, Stack], options: Options
) -> list[StackResult]:
    """In order, and the destroy in reverse. Two that reach a cluster in the same way share its control plane."""
    clusters: dict[str, ControlPlane] = {}
    outputs: dict[str, Mapping[str, Any]] = {}
    each = {stack.name: Rehearsal(sandbox, stack, options, Redirector(sandbox, clusters), outputs) for stack in stacks}
    steps: list[tuple[str, Callable[[], bool]]] = [
        *((name, partial(each[name].apply_old, earlier[name])) for name in each if name in earlier),
        *((name, partial(each[name].apply, is_upgrade=name in earlier)) for name in each),
        *((name, each[name].destroy) for name in reversed(each)),
    ]
    if failed := next((name for name, step in steps if not step()), None):
        for name in each.keys() - {failed}:
            each[name].result.problems.append(f"Its rehearsal ended when the stack {failed} failed.")
    return [rehearsal.result for rehearsal in each.values()]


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
