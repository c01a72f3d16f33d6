"""A network namespace, from which programs reach the given ports of the sandbox and nothing else.

A proxy would not hold for SSH, or for a Secret that names a proxy of its own. And Argo CD's controller serves its
metrics on every interface, of which there is only loopback here.
"""

import json
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from .._errors import SandboxError
from .._processes import spawned

_UNSHARE = ("unshare", "--user", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child")
_NO_NAMESPACES = (
    "Argo CD runs only in a network namespace, and this machine gives none. On Ubuntu, run `sudo sysctl "
    "kernel.apparmor_restrict_unprivileged_userns=0`. In Docker, pass `--security-opt seccomp=unconfined "
    "--security-opt apparmor=unconfined`."
)


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    environment: Mapping[str, str]


@contextmanager
def isolated(
    folder: Path, programs: Mapping[str, Program], ports: Mapping[int, int], hosts: Collection[str], search_path: str
) -> Iterator[Callable[[], str]]:
    """``ports`` leads from each port inside to one of the sandbox, and each of ``hosts`` is loopback there.

    It gives a function that says why the programs have ended, or nothing while they run.
    """
    (folder / "hosts").write_text("".join(f"127.0.0.1 {host}\n" for host in ("localhost", *hosts)))
    errors = folder / "errors.log"
    with ExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        plan = {"hosts": str(folder / "hosts"), "ports": list(ports), "channel": theirs.fileno()}
        (folder / "plan.json").write_text(
            json.dumps({**plan, "programs": {name: asdict(one) for name, one in programs.items()}})
        )
        command = [*_UNSHARE, sys.executable, "-I", str(Path(__file__).with_name("inside.py")), "plan.json"]
        with errors.open("w") as log:
            options = {"stdout": subprocess.DEVNULL, "stderr": log, "pass_fds": [theirs.fileno()]}
            process = stack.enter_context(spawned(command, cwd=folder, env={"PATH": search_path}, **options))
        theirs.close()
        if not (descriptors := socket.recv_fds(ours, 1, len(ports))[1]):
            process.wait()
            raise SandboxError(f"{_NO_NAMESPACES}\n{errors.read_text().strip()}")
        for descriptor, port in zip(descriptors, ports.values(), strict=True):
            listener = stack.enter_context(socket.socket(fileno=descriptor))
            # This ends the thread that waits for a connection.
            stack.callback(listener.shutdown, socket.SHUT_RDWR)
            _in_a_thread(_relay, listener, port)
        yield lambda: "" if process.poll() is None else errors.read_text().strip()


def _relay(listener: socket.socket, port: int) -> None:
    with suppress(OSError):
        while True:
            _in_a_thread(_connect, listener.accept()[0], port)


def _connect(inner: socket.socket, port: int) -> None:
    with inner, suppress(OSError), socket.create_connection(("127.0.0.1", port)) as outer:
        back = _in_a_thread(_pump, outer, inner)
        _pump(inner, outer)
        back.join()


def _pump(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(65536):
            target.sendall(chunk)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


def _in_a_thread(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, name="sandbox-relay", daemon=True)
    thread.start()
    return thread
