"""The ``kube-addons`` command."""

import argparse
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from types import FrameType

_EXTRA_MODULES = ("asyncssh", "cryptography", "rattler")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kube-addons", description="Try and migrate kube_addons stacks.")
    parser.add_argument("--version", action="version", version=version("cdktf-kube-addons"))
    commands = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")

    def with_mirror(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
        command.add_argument(
            "--mirror", type=Path, metavar="DIR", help="upstream files at DIR/host/path; implies --offline"
        )
        command.add_argument("--offline", action="store_true", help="download no upstream file")
        return command

    sandbox = with_mirror(commands.add_parser("sandbox", help="run a command beside a local cluster and Git host"))
    sandbox.add_argument("--install-only", action="store_true", help="install the toolchain and stop")
    sandbox.add_argument("command", nargs="*", metavar="-- CMD", help="with none, print the environment and stay up")
    return parser


def _interrupt(number: int, frame: FrameType | None) -> None:
    # A second signal must not cut the clean-up short.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)
    raise SystemExit(128 + number)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, _interrupt)
    try:
        from .sandbox import SandboxError
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_MODULES:
            raise
        return _fail(f"{error.name} is missing; install cdktf-kube-addons with its [sandbox] extra.", 2)
    if arguments.mirror and not arguments.mirror.is_dir():
        return _fail(f"--mirror {arguments.mirror} is not a folder.", 2)
    online = not (arguments.offline or arguments.mirror)
    try:
        from .sandbox._command import sandbox_command

        return sandbox_command(arguments.command, arguments.mirror, online, arguments.install_only)
    except SandboxError as error:
        return _fail(str(error), 1)


def _fail(message: str, status: int) -> int:
    print(f"kube-addons: {message}", file=sys.stderr)
    return status
