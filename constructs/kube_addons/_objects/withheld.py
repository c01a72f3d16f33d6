"""Takes the write-only values out of a Secret, and leaves an object that Terraform may keep."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, quote_plus

from .._options import checks
from .._options.errors import ConfigError
from .._options.write_only import WriteOnly, check_secret
from .identity import SECRET_KEY, object_key
from .objects import Object, make, secret_data
from .yaml.writer import Computed

WRITE_ONLY_STAND_IN = "kube-addons-write-only-"
"""With its revision, this takes the place of a WriteOnly in the values of a chart that Terraform keeps."""

_HELM_LABEL = "app.kubernetes.io/managed-by"
_NEEDED_KEYS = {
    "kubernetes.io/basic-auth": ("username", "password"),
    "kubernetes.io/dockercfg": (".dockercfg",),
    "kubernetes.io/dockerconfigjson": (".dockerconfigjson",),
    "kubernetes.io/ssh-auth": ("ssh-privatekey",),
    "kubernetes.io/tls": ("tls.crt", "tls.key"),
}


@dataclass(frozen=True)
class Withheld:
    values: Mapping[str, Computed]
    """By key, how each is encoded. Its text is a WriteOnly."""
    seed: Object | None
    """What the API server needs to make a Secret of its type, with a placeholder for each write-only value."""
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
    kept = {key: item for key, item in data.items() if key not in values}
    rest = {name: field for name, field in kube_object.items() if name != "data"}
    needed = [key for key in _NEEDED_KEYS.get(str(rest.get("type")), ()) if key in data]
    # This text passes for every type.
    first = {key: kept.get(key) or secret_data({key: "{}"})[key] for key in needed}
    name, namespace = rest["metadata"]["name"], rest["metadata"].get("namespace")
    seed = make("v1", "Secret", name, namespace, type=rest["type"], data=first) if values.keys() & first else None
    return ({**rest, "data": kept} if kept else rest), Withheld(values, seed, sorted(kept))


def holds_stand_in(text: str) -> bool:
    """Tells whether the text has the stand-in for a write-only value, as it is or anywhere inside base64."""
    shifted = (base64.b64encode(b" " * shift + WRITE_ONLY_STAND_IN.encode())[4:-4].decode() for shift in range(3))
    return any(form in text for form in (WRITE_ONLY_STAND_IN, *shifted))


def forms_of(secret: str) -> set[str]:
    """Returns the ways in which templates write a value: indented line by line, quoted, escaped or encoded."""
    escaped = (json.dumps(secret)[1:-1], secret.replace("'", "''"), quote(secret, safe=""), quote_plus(secret))
    encoded = base64.b64encode(secret.encode()).decode().rstrip("=")
    return {*(line.strip() for line in secret.splitlines()), *escaped, encoded} - {""}
