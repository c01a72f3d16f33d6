"""Compares text with the files that pin it."""

import os

from .apps import PROJECT

PINNED = PROJECT / "tests/fixtures/contract"


def assert_pinned(name, lines):
    if os.environ.get("UPDATE_CONTRACT"):
        (PINNED / name).write_text("\n".join(lines) + "\n")
    assert lines == (PINNED / name).read_text().splitlines(), f"{name} differs; UPDATE_CONTRACT=1 rewrites it"
