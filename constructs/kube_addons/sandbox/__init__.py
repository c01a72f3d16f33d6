"""A local control plane and Git host to try stacks on. It needs the ``sandbox`` extra."""

from ._errors import SandboxError, TerraformError
from ._sandbox import Sandbox
from ._workspace import Change, Plan, Workspace

__all__ = ["Change", "Plan", "Sandbox", "SandboxError", "TerraformError", "Workspace"]
