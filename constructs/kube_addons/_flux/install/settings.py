"""Settings of one Flux controller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..._objects.resources import Resources
from ..._objects.tolerations import Toleration
from ..._options import checks


@dataclass(frozen=True, kw_only=True)
class ControllerSettings:
    """Each adds to what Flux sets. All of it is committed to Git, so put no secret here."""

    resources: Resources = field(default_factory=Resources)
    args: Sequence[str] = field(default=(), repr=False)
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    node_selector: Mapping[str, str] = field(default_factory=dict)
    tolerations: Sequence[Toleration] = ()
    service_account_annotations: Mapping[str, str] = field(default_factory=dict)
    pod_labels: Mapping[str, str] = field(default_factory=dict)


def check_settings(settings: ControllerSettings) -> None:
    checks.instance("resources", settings.resources, Resources)
    checks.sequence("args", settings.args)
    checks.string_map("env", settings.env, r"[-._A-Za-z][-.\w]*", "a variable name")
    checks.labels("node_selector", settings.node_selector)
    checks.sequence("tolerations", settings.tolerations, Toleration)
    checks.annotations("service_account_annotations", settings.service_account_annotations)
    checks.labels("pod_labels", settings.pod_labels)
