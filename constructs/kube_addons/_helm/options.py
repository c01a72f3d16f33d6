"""The flags of a Helm release."""

from dataclasses import dataclass

from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token


@dataclass(frozen=True, kw_only=True)
class HelmOptions:
    """The flags of ``helm_release``, under its names."""

    timeout_seconds: int = 3600
    wait: bool = True
    atomic: bool = False
    cleanup_on_fail: bool = False
    dependency_update: bool = False
    disable_crd_hooks: bool = False
    disable_webhooks: bool = False
    """Turns Helm hooks off, a chart's clean uninstall included."""
    force_update: bool = False
    recreate_pods: bool = False
    render_subchart_notes: bool = True
    replace: bool = False
    reset_values: bool = False
    reuse_values: bool = False
    skip_crds: bool = False
    verify: bool = False


def release_flags(options: HelmOptions) -> dict[str, int]:
    flags = dict(vars(options))
    checks.integer("timeout_seconds", flags.pop("timeout_seconds"), 1)
    for option, value in flags.items():
        if not is_token(value):
            checks.flag(option, value)
    if options.reset_values is True and options.reuse_values is True:
        raise ConfigError("reset_values and reuse_values exclude each other; keep one.")
    return {**flags, "timeout": options.timeout_seconds}
