"""Whether the app is built on CDKTF or on its fork, CDK Terrain. Their classes cannot be mixed."""

import sys

# The library's classes inherit from the framework's, so the choice is made once, by what the app has imported so far.
IS_CDKTN = "cdktn" in sys.modules


def is_mixed() -> bool:
    """The library imports only the one that it chose."""
    return {"cdktf", "cdktn"} <= sys.modules.keys()
