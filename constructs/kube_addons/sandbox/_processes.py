"""Child processes that never outlive their owner."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]

_PR_SET_PDEATHSIG = 1
# Looked up here, since a forked child may not load anything. Only Linux has it, and only there does a sandbox start.
_prctl: Any = ctypes.CDLL(None).prctl if sys.platform == "linux" else None


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@contextmanager
def spawned(command: Command, **options: Any) -> Iterator["subprocess.Popen[str]"]:
    """A process in a group of its own. Leaving the block kills the group; the owner's death kills the process."""

    def start() -> "subprocess.Popen[str]":
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, text=True, start_new_session=True, preexec_fn=die_with_parent, **options
        )

    # The kernel sends the death signal when the thread that forked ends, so that thread must live as long.
    with ThreadPoolExecutor(1) as forker:
        process = forker.submit(start).result()
        with process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def run(
    command: Command, environment: Mapping[str, str], cwd: Path | None = None
) -> "subprocess.CompletedProcess[str]":
    with spawned(command, env=environment, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        output, errors = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, output, errors)
