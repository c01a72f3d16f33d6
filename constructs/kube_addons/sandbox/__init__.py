"""A local control plane and Git host to try stacks on. It needs the ``sandbox`` extra."""

from ._errors import SandboxError, TerraformError, UsageError
from ._rehearse.rehearse import rehearse
from ._rehearse.report import Report
from ._sandbox import Sandbox
from ._workspace import Change, Plan, Workspace

__all__ = [
    "Change",
    "Plan",
    "Report",
    "Sandbox",
    "SandboxError",
    "TerraformError",
    "UsageError",
    "Workspace",
    "rehearse",
]
