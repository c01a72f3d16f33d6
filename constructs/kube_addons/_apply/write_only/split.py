"""Takes the write-only values out of a Secret, and leaves an object that Terraform may keep."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..._objects.identity import SECRET_KEY, object_key
from ..._objects.objects import Object, secret_data
from ..._objects.yaml.writer import Computed
from ..._options import checks
from ..._options.errors import ConfigError
from ..._options.write_only import WriteOnly, check_secret

_HELM_LABEL = "app.kubernetes.io/managed-by"


@dataclass(frozen=True)
class Withheld:
    values: Mapping[str, Computed]
    """By key, how each is encoded. Its text is a WriteOnly."""
    placeholders: list[str]
    """The keys that have another value until theirs is written."""
    other_keys: list[str]


def withhold(kube_object: Object) -> tuple[Object, Withheld | None]:
    """The object must be in its normal form, with no ``stringData``."""
    data = kube_object.get("data")
    if not (object_key(kube_object).startswith(SECRET_KEY) and isinstance(data, Mapping)):
        return kube_object, None
    encoded = {
        key: item if isinstance(item, Computed) else Computed(lambda text: text, item) for key, item in data.items()
    }
    values = {key: item for key, item in encoded.items() if isinstance(item.text, WriteOnly)}
    if not values:
        return kube_object, None
    for key, item in values.items():
        checks.known("the key of a WriteOnly", key, "a new key must have the Secret written again")
        checks.matches("the key of a WriteOnly", key, r"[-.\w]{1,253}", "letters, digits, '-', '_' and '.'")
        check_secret(key, item.text)
    if kube_object.get("immutable"):
        raise ConfigError("a WriteOnly is written once the Secret is there; drop immutable.")
    if _HELM_LABEL in (kube_object["metadata"].get("labels") or {}):
        raise ConfigError(f"Helm writes a WriteOnly, and sets the label {_HELM_LABEL}; drop it.")
    # The API server refuses a Secret that lacks the keys of its type. This text passes for every type.
    placeholders = [] if kube_object.get("type") in (None, "Opaque") else list(values)
    kept = {key: item for key, item in data.items() if key not in values} | secret_data(
        dict.fromkeys(placeholders, "{}")
    )
    rest = {name: field for name, field in kube_object.items() if name != "data"}
    return ({**rest, "data": kept} if kept else rest), Withheld(
        values, placeholders, sorted(data.keys() - values.keys())
    )
