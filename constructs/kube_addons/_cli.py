"""The ``kube-addons`` command. It exits with 0 on success, 1 if the stack fails, and 2 for a wrong call."""

import argparse
import json
import signal
import sys
import time
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from types import FrameType

_EXTRA_MODULES = ("asyncssh", "cryptography", "rattler")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("use NAME=VALUE")
    return name, value


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kube-addons", description="Try and migrate kube_addons stacks.")
    parser.add_argument("--version", action="version", version=version("cdktf-kube-addons"))
    commands = parser.add_subparsers(dest="name", required=True, metavar="COMMAND")
    mirror = argparse.ArgumentParser(add_help=False)
    mirror.add_argument(
        "--mirror", type=_folder, metavar="DIR", help="upstream files at DIR/host/path; implies --offline"
    )
    mirror.add_argument("--offline", action="store_true", help="download no upstream file")

    sandbox = commands.add_parser("sandbox", parents=[mirror], help="run a command beside a local cluster and Git host")
    sandbox.add_argument("--install-only", action="store_true", help="install the toolchain and stop")
    sandbox.add_argument("command", nargs="*", metavar="-- CMD", help="with none, print the environment and stay up")

    rehearse = commands.add_parser(
        "rehearse", parents=[mirror], help="apply, plan again and destroy stacks on a sandbox"
    )
    rehearse.add_argument(
        "folder",
        type=_folder,
        nargs="?",
        default=Path(),
        metavar="DIR",
        help="an app, cdktf.out or one stack's folder (default: the app here)",
    )
    rehearse.add_argument(
        "--from",
        dest="old",
        type=_folder,
        metavar="OLD_DIR",
        help="apply this first, and list what the upgrade deletes",
    )
    rehearse.add_argument(
        "--var", type=_assignment, action="append", default=[], metavar="NAME=VALUE", help="set a Terraform variable"
    )
    rehearse.add_argument(
        "--var-file", type=Path, action="append", default=[], metavar="FILE", help="set variables from a file"
    )
    rehearse.add_argument("--tofu", action="store_true", help="use OpenTofu")
    rehearse.add_argument("--json", action="store_true", help="print the report as JSON")

    migrate = commands.add_parser(
        "migrate",
        help="write an app and a state that take over from the HCL modules",
        description="Write an app and a state that take over from the HCL modules for Flux 2, source-controller, "
        "the Tigera operator, the Helm Operator and Config Management. It reads files only. See docs/migration.md.",
    )
    migrate.add_argument("--state", type=Path, required=True, metavar="FILE", help="the old state, which is only read")
    migrate.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    migrate.add_argument("--var-file", type=Path, metavar="FILE", help="the old .tfvars or .tfvars.json")
    migrate.add_argument("--module", metavar="PATH", help="take only this module path, such as module.east")
    migrate.add_argument("--context", metavar="NAME", help="the cluster's context in your kubeconfig")
    for command in commands.choices.values():
        command.set_defaults(parser=command)
    return parser


def _interrupt(number: int, frame: FrameType | None) -> None:
    # A second signal must not cut the clean-up short.
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise SystemExit(128 + number)


def main(argv: Sequence[str] | None = None) -> int:
    arguments, unknown = _parser().parse_known_args(argv)
    if unknown:
        # Shows this command's usage, where argparse would show the list of commands.
        arguments.parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    for stop in _STOP_SIGNALS:
        signal.signal(stop, _interrupt)
    if arguments.name == "migrate":
        return _migrate(arguments)
    try:
        from .sandbox import SandboxError, UsageError
        from .sandbox._command import sandbox_command
    except ModuleNotFoundError as error:
        if error.name not in _EXTRA_MODULES:
            raise
        return _fail(f"{error.name} is missing; install cdktf-kube-addons with its [sandbox] extra.", 2)
    online = not (arguments.offline or arguments.mirror)
    try:
        if arguments.name == "sandbox":
            return sandbox_command(arguments.command, arguments.mirror, online, arguments.install_only)
        return _rehearse(arguments, online)
    except SandboxError as error:
        if getattr(arguments, "json", False):
            print(json.dumps({"ok": False, "stacks": [], "error": str(error)}, indent=2))
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)


def _rehearse(arguments: argparse.Namespace, online: bool) -> int:
    from .sandbox import rehearse

    start = time.monotonic()
    report = rehearse(
        arguments.folder,
        upgrade_from=arguments.old,
        variables=dict(arguments.var),
        var_files=arguments.var_file,
        mirror=arguments.mirror,
        online=online,
        tofu=arguments.tofu,
        progress=lambda message: print(f"[{time.monotonic() - start:3.0f}s] {message}", file=sys.stderr, flush=True),
    )
    print(json.dumps(report.to_json(), indent=2) if arguments.json else report)
    return 0 if report.ok else 1


def _migrate(arguments: argparse.Namespace) -> int:
    from ._migrate.migrate import migrate
    from ._migrate.state import MigrationError

    try:
        print(migrate(arguments.state, arguments.out, arguments.var_file, arguments.module, arguments.context))
    except MigrationError as error:
        return _fail(str(error), 2)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"kube-addons: {message}", file=sys.stderr)
    return status
