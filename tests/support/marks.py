"""Marks for the tests that `make test` leaves out, so that it stays quick."""

import pytest

from .samples import SHARED

slow = pytest.mark.slow
"""A test of a loss, a leak, a wrong green or an upgrade. `make test-slow` runs it, and so does CI."""
extra = pytest.mark.extra
"""The same case on another engine, host or input, or a test of something else. Only `make test-all` runs it."""


def slow_case(*values, id=None):
    """One set of a test's parameters, with that mark."""
    return pytest.param(*values, id=id, marks=slow)


def extra_case(*values, id=None):
    return pytest.param(*values, id=id, marks=extra)


def on_real_and_own_files(test):
    """Gives the test ``real``. The upstream file comes first where it is at hand, and its twin is then extra."""
    real, own = (pytest.param, extra_case) if SHARED.is_dir() else (extra_case, pytest.param)
    return pytest.mark.parametrize("real", [real(True, id="real"), own(False, id="own")])(test)
