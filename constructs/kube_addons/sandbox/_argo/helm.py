"""Stands before Helm on Argo CD's PATH, so that a chart comes from the sandbox. It is run as a script."""

import argparse
import os
import re
import shutil
import sys
from pathlib import Path


def main(arguments: list[str]) -> None:
    if arguments[:1] == ["registry"]:
        return
    if arguments[:1] == ["pull"]:
        parser = argparse.ArgumentParser()
        for flag in ("--destination", "--version", "--repo", "--username", "--password"):
            parser.add_argument(flag)
        parser.add_argument("chart")
        given, _ = parser.parse_known_args(arguments[1:])
        place, _, name = re.sub(r"^\w+://", "", "/".join(filter(None, (given.repo, given.chart)))).rpartition("/")
        # A rehearsal has the charts of its stacks at hand.
        for archive in Path(os.environ["SANDBOX_CHARTS"]).glob(f"{name}-{given.version}.tgz"):
            shutil.copy(archive, given.destination)
            return
        repository = f"{os.environ['SANDBOX_MIRROR']}/{place.rstrip('/')}"
        arguments = ["pull", name, "--repo", repository, "--version", given.version, "--destination", given.destination]
    os.execv(os.environ["SANDBOX_HELM"], ["helm", *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
