"""Finds the stacks to rehearse, and synthesizes an app for that."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ..._objects.files.helm import HELM_VARIABLE
from ..._stacks.errors import StackError, WrongCall
from ..._stacks.stack import Stack, as_environment, find_stacks
from .._errors import SandboxError, UsageError
from .._file_mirror import FileMirror
from .._toolchain import ensure_toolchain


class Synth:
    """Online, an app downloads and locks its files as in any synth. Otherwise the sandbox's mirror serves them."""

    def __init__(self, folder: Path | None, online: bool, variables: Mapping[str, str], cleanup: ExitStack) -> None:
        self._folder, self._online, self._variables, self._cleanup = folder, online, variables, cleanup
        self._mirror: FileMirror | None = None

    @property
    def notes(self) -> list[str]:
        return self._mirror.notes if self._mirror else []

    def stacks_of(self, folder: str | os.PathLike[str], outdir: Path) -> list[Stack]:
        try:
            return find_stacks(Path(folder), outdir, self._environment)
        except StackError as error:
            message = "\n".join([str(error), *self.notes])
            raise (UsageError if isinstance(error, WrongCall) else SandboxError)(message) from None

    def _environment(self) -> dict[str, str]:
        toolchain = ensure_toolchain()
        environment = {"PATH": toolchain.search_path, HELM_VARIABLE: str(toolchain.bin / "helm")}
        environment |= as_environment(self._variables)
        if self._online and self._folder is None:
            return environment
        folders = [] if self._folder is None else [self._folder]
        self._mirror = self._mirror or FileMirror(toolchain, folders, self._online, self._cleanup)
        return {**environment, **self._mirror.environment}
