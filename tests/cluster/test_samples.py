"""The tests that the docs show are run."""

import pytest

from ..support.docs import SAMPLES
from ..support.marks import extra


@pytest.mark.usefixtures("on_shared_control_plane")
@pytest.mark.parametrize("name", [name for name, code in SAMPLES.items() if "def test_" in code])
@extra
def test_each_sample_test_passes(name, request):
    scope = {}
    exec(SAMPLES[name], scope)
    (test,) = (value for key, value in scope.items() if key.startswith("test_"))
    test(*map(request.getfixturevalue, test.__code__.co_varnames[: test.__code__.co_argcount]))
