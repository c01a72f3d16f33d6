"""Has an apply wait for what a controller reports, once its own objects are in place."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kube_addons_providers.values import Value

from .._options import checks
from .._options.mappings import present
from .._terraform.site import Dependencies
from .._terraform.templates import template
from .addon_site import AddonSite
from .identity import object_key
from .objects import Object
from .stubs import declare_stub, stub
from .waits import all_match

Patience = bool | str
"""False for no wait, True for one of ten minutes, or a duration."""


def await_report(
    site: AddonSite, option: str, patience: Patience, reporter: Object, patterns: Sequence[str], after: Dependencies
) -> None:
    """Until the object, printed as a Go map with sorted keys, matches every pattern.

    The wait is made once, so it holds for the first deploy. One that failed is made again.
    """
    if not isinstance(patience, bool):
        checks.duration(option, patience)
    if patience is False:
        return
    metadata = reporter["metadata"]
    texts = present(api_version=reporter["apiVersion"], name=metadata["name"], namespace=metadata.get("namespace", ""))
    facts: Mapping[str, Value] = {name: template(text) for name, text in texts.items()}
    wait = replace(
        stub(site.local(option, {template(object_key(reporter)): facts})),
        wait_for=all_match(list(map(template, patterns))),
        timeouts={"create": template("10m" if patience is True else patience)},
    )
    # A rehearsal shortens it, since the sandbox answers at once or never.
    declare_stub(site, option, wait, after).note = {"awaits_report": True}


def has_condition(kind: str, status: str = "True") -> str:
    """A pattern. In a condition these two keys follow each other."""
    return rf"[ \[]status:{status} type:{kind}\]"
