"""What `make test` leaves to `make test-all`: the slow variants of its own cases."""

import pytest

from .samples import SHARED

repeat = pytest.mark.repeat


def repeated(*values, id=None):
    """One set of a test's parameters, which only `make test-all` runs."""
    return pytest.param(*values, id=id, marks=repeat)


def on_real_and_own_files(test):
    """Gives the test ``real``. `make test` runs it on the upstream file where that is at hand, else on its twin."""
    real, own = (pytest.param, repeated) if SHARED.is_dir() else (repeated, pytest.param)
    return pytest.mark.parametrize("real", [real(True, id="real"), own(False, id="own")])(test)
