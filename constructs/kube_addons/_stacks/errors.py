"""Errors of finding and running a stack."""


class StackError(RuntimeError):
    """The app or Terraform failed. The message has what it printed."""


class WrongCall(StackError):
    """A folder or file is missing, or is not what the call says."""
