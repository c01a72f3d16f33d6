"""``kube-addons rehearse``."""

import argparse
import json
import sys
import time
from pathlib import Path

from .common import AddParser, add_mirror_flags, folder, with_sandbox


def add_parser(add: AddParser) -> argparse.ArgumentParser:
    parser = add("rehearse", help="apply, plan again and destroy stacks on a sandbox")
    add_mirror_flags(parser)
    parser.add_argument(
        "folder",
        type=folder,
        nargs="?",
        default=Path(),
        metavar="DIR",
        help="an app, cdktf.out or one stack's folder (default: the app here)",
    )
    parser.add_argument(
        "--from",
        dest="old",
        type=folder,
        metavar="OLD_DIR",
        help="apply this first, and list what the upgrade deletes",
    )
    parser.add_argument(
        "--var", type=_assignment, action="append", default=[], metavar="NAME=VALUE", help="set a Terraform variable"
    )
    parser.add_argument(
        "--var-file", type=Path, action="append", default=[], metavar="FILE", help="set variables from a file"
    )
    parser.add_argument("--tofu", action="store_true", help="use OpenTofu")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    return parser


def run(arguments: argparse.Namespace) -> int:
    return with_sandbox(arguments, _rehearse)


def _rehearse(arguments: argparse.Namespace, online: bool) -> int:
    from ..sandbox import rehearse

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


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise argparse.ArgumentTypeError("use NAME=VALUE")
    return name, value
