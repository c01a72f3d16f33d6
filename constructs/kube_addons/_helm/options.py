"""The flags of a Helm release."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token

# Charts ask for these before they template a monitor, a certificate or a route, and some fail without them.
USUAL_APIS = (
    "cert-manager.io/v1",
    "gateway.networking.k8s.io/v1",
    "monitoring.coreos.com/v1",
    "monitoring.coreos.com/v1/ServiceMonitor",
)


@dataclass(frozen=True, kw_only=True)
class HelmOptions:
    """The flags of ``helm_release``, under its names, and what a plan assumes of the cluster."""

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
    kube_version: str = "1.34.0"
    """The version of Kubernetes for which a plan renders the chart. The release itself sees the cluster's."""
    api_versions: Sequence[str] = ()
    """Further APIs that the chart finds in that rendering, such as ``example.com/v1``."""


FLAGS = {item.name: item.default for item in fields(HelmOptions) if item.name not in ("kube_version", "api_versions")}
"""With their defaults."""


def check_options(options: HelmOptions) -> None:
    checks.integer("timeout_seconds", options.timeout_seconds, 1)
    for name in FLAGS:
        if name != "timeout_seconds" and not is_token(value := getattr(options, name)):
            checks.flag(name, value)
    if options.reset_values is True and options.reuse_values is True:
        raise ConfigError("reset_values and reuse_values exclude each other; keep one.")
    checks.matches("kube_version", options.kube_version, r"v?\d+\.\d+(?:\.\d+)?", "a version such as '1.34.0'")
    checks.sequence("api_versions", options.api_versions)


def release_flags(options: HelmOptions) -> dict[str, int]:
    return {name.removesuffix("_seconds"): getattr(options, name) for name in FLAGS}
