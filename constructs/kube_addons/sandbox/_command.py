"""``kube-addons sandbox``."""

import ctypes
import os
import shlex
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ._processes import die_with_parent
from ._services import running
from ._toolchain import ensure_toolchain

_PR_SET_CHILD_SUBREAPER = 36


def sandbox_command(command: list[str], mirror: Path | None, online: bool, install_only: bool) -> int:
    if install_only:
        print(f"The toolchain is in {ensure_toolchain().bin}")
        return 0
    # The command shares the terminal, so it has no process group to kill. Adopt what it leaves instead.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    ensure_toolchain()
    print("Starting the sandbox", file=sys.stderr, flush=True)
    try:
        with running(mirror, online) as sandbox:
            if not command:
                for name, value in sandbox.environment.items():
                    print(f"export {name}={shlex.quote(value)}")
                print("# The sandbox is up. Press Ctrl-C to stop it.", flush=True)
                while True:
                    signal.pause()
            status = _run(command, sandbox.command_environment())
            for note in sandbox.mirror.notes:
                print(f"sandbox: {note}", file=sys.stderr)
            return status
    finally:
        _kill_children()


def _run(command: list[str], environment: dict[str, str]) -> int:
    try:
        process = subprocess.Popen(command, env=environment, preexec_fn=die_with_parent)
    except OSError as error:
        print(f"kube-addons: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    try:
        status = process.wait()
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=5)
    return status if status >= 0 else 128 - status


def _kill_children() -> None:
    """Kill this process's own children, until those that they leave behind are gone too."""
    while children := [
        pid for pid in map(int, filter(str.isdigit, os.listdir("/proc"))) if _parent(pid) == os.getpid()
    ]:
        for pid in children:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _parent(pid: int) -> int | None:
    try:
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None
