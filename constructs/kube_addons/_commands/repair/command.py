"""``kube-addons repair``."""

import argparse
import json
import re

from ..._stacks.errors import StackError, WrongCall
from ..common import AddParser, add_cluster_flags, fail, release_id, say

_DESCRIPTION = """
Rewrites Helm's record of a release, so that Helm can upgrade or uninstall it again. Each object whose API is no longer
served gets a version that is, or leaves the record if its kind is gone. Only --undo deletes objects. Run it as
a plan, `diff` or `status` prints it. It needs kubectl.
"""


def add_parser(add: AddParser) -> argparse.ArgumentParser:
    parser = add("repair", help="mend Helm's record of a release, as a plan asks", description=_DESCRIPTION)
    parser.add_argument("release", type=release_id, metavar="NAMESPACE/NAME")
    parser.add_argument(
        "--api",
        type=_new_version,
        action="append",
        default=[],
        metavar="GROUP/VERSION/KIND=VERSION",
        help="an API that the next deploy drops, and the version that takes its place",
    )
    parser.add_argument(
        "--ports",
        nargs=2,
        metavar=("KEY", "JSON"),
        help="give the object these ports, in the cluster and in the record, where TCP and UDP share a number",
    )
    parser.add_argument(
        "--keep-claims", action="store_true", help="mark the release's claims as kept, so that an uninstall leaves them"
    )
    parser.add_argument(
        "--undo", action="store_true", help="roll back the last upgrade if it has failed, which deletes what it added"
    )
    parser.add_argument(
        "--from-argo", action="store_true", help="mark what Argo CD has made of the release as Helm's, for the way back"
    )
    add_cluster_flags(parser)
    return parser


def run(arguments: argparse.Namespace) -> int:
    from .repair import repair

    try:
        arguments.ports = arguments.ports and (arguments.ports[0], _ports(arguments.ports[1]))
        done = repair(arguments)
    except StackError as error:
        return fail(str(error), 2 if isinstance(error, WrongCall) else 1)
    say("\n".join(done) or f"The record of {arguments.release} needs no repair.")
    return 0


def _new_version(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([-.\w]+/\w+/\w+)=(\w+)", text)):
        raise argparse.ArgumentTypeError("use a form such as example.com/v1beta1/Widget=v1")
    return match[1], match[2]


def _ports(text: str) -> dict[str, list[object]]:
    try:
        ports = json.loads(text)
    except ValueError:
        ports = None
    if not (isinstance(ports, dict) and all(isinstance(listed, list) for listed in ports.values())):
        raise WrongCall("--ports takes the JSON that the plan has printed; copy it with its quotes.")
    return ports
