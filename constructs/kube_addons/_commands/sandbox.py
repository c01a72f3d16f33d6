"""``kube-addons sandbox``."""

import argparse

from .common import AddParser, add_mirror_flags, with_sandbox


def add_parser(add: AddParser) -> argparse.ArgumentParser:
    parser = add("sandbox", help="run a command beside a local cluster and Git host")
    add_mirror_flags(parser)
    parser.add_argument("--install-only", action="store_true", help="install the toolchain and stop")
    parser.add_argument("command", nargs="*", metavar="-- CMD", help="with none, print the environment and stay up")
    return parser


def run(arguments: argparse.Namespace) -> int:
    return with_sandbox(arguments, _sandbox)


def _sandbox(arguments: argparse.Namespace, online: bool) -> int:
    from ..sandbox._command import sandbox_command

    return sandbox_command(arguments.command, arguments.mirror, online, arguments.install_only)
