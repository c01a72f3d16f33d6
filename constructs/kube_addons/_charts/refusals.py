"""Refuses at synth a chart that would let Helm delete data, or that would leak a write-only value."""

from .._apply.deletion import CLAIM_RETENTION, fields_that_delete_claims
from .._objects.charts.contents import Contents
from .._objects.charts.objects import KEEP, KEEP_ANNOTATION
from .._objects.charts.paths import by_path
from .._objects.identity import CRD_KEY, NAMESPACE_KEY
from .._objects.withheld import WRITE_ONLY_STAND_IN
from .._options.errors import ConfigError

_HOLDS_DATA = (CRD_KEY, NAMESPACE_KEY, "core/PersistentVolume")
NAME_A_SECRET = "Put the value in a Secret in objects=, and have the chart's values name that."


def refuse_loss_of_data(contents: Contents) -> None:
    """Refuses a chart in which Helm would delete data. No later plan would show that, since Helm deletes by itself."""
    deletable = [item for item in contents.every if not item.is_kept]
    problems = []
    if keys := sorted({item.key for item in deletable if item.key.startswith(_HOLDS_DATA)}):
        switch = '  - For CRDs, pass crd_switch="<the dotted value that turns them on>", also with manage_crds=False.\n'
        problems.append(
            f"its chart holds {', '.join(keys)}. Helm would delete these, with all that is in them, if a later chart "
            f"lacked them or the release went. Do one of these:\n{switch * keys[0].startswith(CRD_KEY)}"
            f"  - Have the chart's values annotate them with {KEEP_ANNOTATION}: {KEEP}, unless they are hooks.\n"
            "  - Have the chart's values leave them out, and declare them in a Manifests.\n"
            "  - To let Helm delete them, pass removal=RemovalPolicy.DESTROY."
        )
    if keys := sorted({item.key for item in deletable if fields_that_delete_claims(item.written)}):
        problems.append(
            f"{', '.join(keys)} has Delete in its {CLAIM_RETENTION}, so its volume claims would go with the release, "
            "or with a replica. Have the chart's values set whenDeleted and whenScaled to Retain, or agree with "
            "removal=RemovalPolicy.DESTROY."
        )
    if problems:
        raise ConfigError("\n".join(problems))


def refuse_write_only_in_notes(contents: Contents) -> None:
    if WRITE_ONLY_STAND_IN in contents.second.notes:
        raise ConfigError(f"its chart prints a WriteOnly value in its notes, which are in the state. {NAME_A_SECRET}")


def require_service_account(contents: Contents, account: str) -> None:
    """Refuses a chart that never names the ServiceAccount. Any such field counts, also of a custom resource."""
    fields = (field for item in contents.every if not item.key.startswith(CRD_KEY) for field in by_path(item.written))
    if not any(value == account and path.endswith(("serviceAccount", "serviceAccountName")) for path, value in fields):
        raise ConfigError(
            f"no Pod of its chart runs as the ServiceAccount {account}, which has the Pod Identity. Pass "
            "service_account=ServiceAccountValues(...) with the value by which the chart names its ServiceAccount."
        )
