"""Makes one object of a namespace or CRD that two add-ons declare."""

from collections.abc import Mapping
from typing import Any

from .._objects.objects import Object
from .._objects.removal import REMOVAL_ANNOTATION
from .._options.errors import ConfigError


def combined(first: Object, second: Object, first_owner: str) -> Object:
    """Returns an object with the fields of both. A field that they set to different values is an error."""

    def combine(old: Any, new: Any, path: tuple[str, ...]) -> Any:
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            both = {key: combine(old[key], new[key], (*path, key)) for key in old if key in new}
            return {**old, **new, **both}
        # The object is kept whatever either says of its removal, and the API server ignores a status.
        if old is None or new is None or old == new or path[-1] == REMOVAL_ANNOTATION or path[0] == "status":
            return new if old is None else old
        raise ConfigError(
            f"{first_owner} declares it too, with another {'.'.join(path)}. Make them agree, or leave it to one of "
            "them, with create_namespace=False or manage_crds=False on the other."
        )

    return dict(combine(first, second, ()))


def refuse_another_spec(first: Object, second: Object, first_owner: str) -> None:
    """Refuses two charts that differ on a CRD. Their labels and annotations may differ, and the first chart's count."""
    if first.get("spec") != second.get("spec"):
        raise ConfigError(
            f"the chart of {first_owner} has another text of this CRD. Pass manage_crds=False to one of them. Or "
            "declare the text that you want in a Manifests ahead of both, which then wins."
        )
