"""Errors of the sandbox."""


class SandboxError(RuntimeError):
    """A program could not be installed, started or run."""


class TerraformError(SandboxError):
    """Terraform or OpenTofu failed. The message is what it printed."""


class UsageError(SandboxError):
    """The call is wrong: a missing folder, file or variable."""
