"""``kube-addons adopt``."""

import argparse
import re
from pathlib import Path

from ..._stacks.errors import StackError, WrongCall
from ..common import AddParser, fail, say

_DESCRIPTION = """
Reads running Helm releases, writes their values to files, and prints the add-ons that take them over as they are now.
It only reads the cluster, with kubectl.
"""


def add_parser(add: AddParser) -> argparse.ArgumentParser:
    parser = add(
        "adopt",
        help="print the add-ons that take running Helm releases over, as they are now",
        description=_DESCRIPTION,
    )
    parser.add_argument("releases", nargs="*", type=_release, metavar="NAMESPACE/NAME", help="default: all of --state")
    parser.add_argument("--state", type=Path, metavar="FILE", help="the Terraform state that has the releases now")
    parser.add_argument("--chart", metavar="ADDRESS", help="a repository's URL, an oci:// reference, or a path")
    parser.add_argument("--kubeconfig", type=Path, metavar="FILE", help="in place of your usual one")
    parser.add_argument("--context", metavar="NAME", help="the cluster's context in the kubeconfig")
    parser.add_argument(
        "--out", type=Path, default=Path("values"), metavar="DIR", help="for the values (default: values)"
    )
    return parser


def run(arguments: argparse.Namespace) -> int:
    from .adopt import adopt

    try:
        code, steps = adopt(arguments)
    except StackError as error:
        return fail(str(error), 2 if isinstance(error, WrongCall) else 1)
    print(code)
    say("\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)))
    return 0


def _release(text: str) -> str:
    if not re.fullmatch(r"[-a-z0-9]+/[-a-z0-9.]+", text):
        raise argparse.ArgumentTypeError("use NAMESPACE/NAME, as `helm list --all-namespaces` shows them")
    return text
