"""Has the provider try again with an object whose kind may not be there yet, since an operator makes its CRD."""

from collections.abc import Sequence

from .._objects.identity import CRD_KEY
from .resource import ObjectResource

# The provider waits 3 seconds, and half as long again each time. That comes to about 40 seconds.
RETRIES = {"apply_retry_count": 5}


def retry_unknown_kinds(resources: Sequence[ObjectResource], provider: str) -> None:
    """Gives the retrying ``provider`` to each custom resource whose CRD no manifest declares.

    Retries are a setting of the provider, and they delay every error. So the other objects do not get them.
    Those of a chart's kinds do, since the chart's webhook may answer only some time after its release is done.
    """
    specs = [item.object.get("spec") for item in resources if item.key.startswith(CRD_KEY) and not item.is_of_a_chart]
    names = ((spec.get("group"), spec.get("names")) for spec in specs if isinstance(spec, dict))
    declared = tuple(f"{group}/{own.get('kind')}/" for group, own in names if isinstance(own, dict))
    for item in resources:
        if item.stage == "custom":
            item.applier.provider = item.settings.provider if item.key.startswith(declared) else provider
