"""What the commands share."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path

AddParser = Callable[..., argparse.ArgumentParser]

_EXTRA_MODULES = ("asyncssh", "cryptography", "rattler")


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def add_mirror_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--mirror", type=folder, metavar="DIR", help="upstream files at DIR/host/path; implies --offline"
    )
    parser.add_argument("--offline", action="store_true", help="download no upstream file")


def with_sandbox(arguments: argparse.Namespace, command: Callable[[argparse.Namespace, bool], int]) -> int:
    """Runs a command that needs the ``sandbox`` extra, and tells it whether it may download."""
    try:
        from ..sandbox import SandboxError, UsageError
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_MODULES:
            raise
        return fail(f"{error.name} is missing; install cdktf-kube-addons with its [sandbox] extra.", 2)
    try:
        return command(arguments, not (arguments.offline or arguments.mirror))
    except SandboxError as error:
        if getattr(arguments, "json", False):
            print(json.dumps({"ok": False, "stacks": [], "error": str(error)}, indent=2))
        return fail(str(error), 2 if isinstance(error, UsageError) else 1)


def fail(message: str, status: int) -> int:
    print(f"kube-addons: {message}", file=sys.stderr)
    return status
