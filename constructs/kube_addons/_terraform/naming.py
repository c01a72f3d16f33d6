"""Terraform names of what a construct makes. They are in users' state, so these rules never change."""

import hashlib
import re
from collections.abc import Sequence

LISTING = "kube_addons_listing"
"""The variable that says which add-on has which resources."""


def terraform_name(ids: Sequence[str]) -> str:
    """Joins the construct ids below the stack into one name. A digest keeps ids apart that would join alike."""
    if len(ids) == 1 and re.fullmatch(r"[A-Za-z][-A-Za-z0-9]{0,62}", ids[0]):
        return ids[0]
    readable = re.sub(r"[^-A-Za-z0-9]+", "_", "_".join(ids))[:63]
    digest = hashlib.sha256("/".join(ids).encode()).hexdigest()[:8]
    return f"{'' if readable[:1].isalpha() else '_'}{readable}_{digest}"


DECLARED = "declared"
"""This key of a resource's comment holds what the app declares, which ``status`` compares with what is deployed."""
REHEARSED_AS = "rehearsed_as"
"""This key of a resource's comment holds the arguments that the resource has in a rehearsal."""
