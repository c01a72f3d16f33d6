"""The flags of a Helm release."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Annotated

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
Flag = Annotated[bool, lambda option, value: None if is_token(value) else checks.flag(option, value)]
"""It may be a Terraform value."""


@dataclass(frozen=True, kw_only=True)
class HelmOptions:
    """The flags of ``helm_release``, under its names, and what a plan assumes of the cluster."""

    timeout_seconds: Annotated[int, partial(checks.integer, minimum=1)] = 3600
    wait: Flag = True
    wait_for_jobs: Flag = True
    max_history: Annotated[int, partial(checks.integer, minimum=0)] = 10
    """How many revisions Helm keeps. With 0 it keeps all."""
    atomic: Flag = False
    cleanup_on_fail: Flag = False
    dependency_update: Flag = False
    disable_crd_hooks: Flag = False
    disable_webhooks: Flag = False
    """Turns Helm hooks off, a chart's clean uninstall included."""
    force_update: Flag = False
    recreate_pods: Flag = False
    render_subchart_notes: Flag = True
    replace: Flag = False
    reset_values: Flag = False
    """An upgrade starts from the chart's defaults anyway, unless ``reuse_values`` is on."""
    reuse_values: Flag = False
    skip_crds: Flag = False
    verify: Flag = False
    kube_version: Annotated[str, r"v?\d+\.\d+(?:\.\d+)?", "a version such as '1.34.0'"] = "1.34.0"
    """The version of Kubernetes for which a plan renders the chart. The release itself sees the cluster's."""
    api_versions: Sequence[str] = ()
    """Further APIs that the chart finds in that rendering, such as ``example.com/v1``."""

    def _check_together(self) -> None:
        if self.reset_values is True and self.reuse_values is True:
            raise ConfigError("reset_values and reuse_values exclude each other; keep one.")


FLAGS = {item.name: item.default for item in fields(HelmOptions) if item.name not in ("kube_version", "api_versions")}
"""With their defaults."""


def release_flags(options: HelmOptions) -> dict[str, int]:
    return {name.removesuffix("_seconds"): getattr(options, name) for name in FLAGS}
