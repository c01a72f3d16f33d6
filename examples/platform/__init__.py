"""Not an example. It lets the examples run where they lie.

Python looks in a script's own folder first, so CDKTF would get platform.py when it imports the standard library's
module of that name. A package is found before a file, and this one becomes that module.
"""

import runpy
import sysconfig

globals().update(runpy.run_path(f"{sysconfig.get_path('stdlib')}/platform.py", run_name="platform"))
