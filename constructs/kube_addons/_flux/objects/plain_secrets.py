"""Keeps secrets that are plain text out of Git. Terraform itself stops those that are sensitive tokens."""

import re
from collections.abc import Mapping

from ..._kube.identity import SECRET_KEY, object_key
from ..._kube.objects import Object
from ..._options.errors import ConfigError

_VARIABLE = r"\$\{\w+\}"


def refuse_private_key(text: str) -> None:
    # The header alone may be an example, as in the description of a CRD's field.
    if re.search(r"PRIVATE KEY(?: BLOCK)?-----(?s:.{1,200}?)[A-Za-z0-9+/]{40}|AGE-SECRET-KEY-1", text):
        raise ConfigError("it holds a private key, which must not be committed; encrypt it with SOPS.")


def refuse_plain_secret(item: Object) -> None:
    if not object_key(item).startswith(SECRET_KEY) or "sops" in item:
        return
    for values in (item.get("data") or {}, item.get("stringData") or {}):
        for key, value in values.items() if isinstance(values, Mapping) else [("its data", None)]:
            if value != "" and not (isinstance(value, str) and re.search(_VARIABLE, value)):
                raise ConfigError(
                    f"{key} would be committed in the clear. Encrypt the Secret with SOPS, write '${{NAME}}' and pass "
                    "the value in secret_variables, or apply it with Manifests."
                )
