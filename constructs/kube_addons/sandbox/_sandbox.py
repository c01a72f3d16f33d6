"""What a user sees of the sandbox."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from ._services import mirror_folder, running
from ._workspace import Workspace


class Sandbox:
    """A control plane, stand-ins for GitHub and GitLab, and mirrors, on loopback, for the length of a ``with`` block.

    Args:
        mirror: A folder that holds ``https://host/path`` at ``host/path``.
        online: Download from the add-ons' public upstreams what the mirror lacks.
    """

    def __init__(self, *, mirror: str | os.PathLike[str] | None = None, online: bool = False) -> None:
        self._mirror = None if mirror is None else mirror_folder(mirror)
        self._online, self._cleanup = online, ExitStack()

    def __enter__(self) -> Self:
        self._services = self._cleanup.enter_context(running(self._mirror, self._online))
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point Terraform, kubectl, flux and the library at this sandbox."""
        return self._services.environment

    def run(self, *command: str | Path) -> str:
        """Run a program of the toolchain, such as ``kubectl``, against the sandbox, and return its output."""
        return self._services.run(*command)

    def workspace(self, *, tofu: bool = False) -> Workspace:
        """An empty Terraform working folder with throwaway state."""
        return self._services.workspace(tofu=tofu)
