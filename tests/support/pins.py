"""Compares text with the files that pin it."""

import os

from .apps import PROJECT

PINNED = PROJECT / "tests/fixtures/contract"


def assert_pinned(name, lines):
    if os.environ.get("UPDATE_CONTRACT"):
        (PINNED / name).write_text("\n".join(lines) + "\n")
    assert lines == (PINNED / name).read_text().splitlines(), f"{name} differs; UPDATE_CONTRACT=1 rewrites it"


def without_comments(value):
    if isinstance(value, dict):
        return {key: without_comments(item) for key, item in value.items() if key != "//"}
    return value
