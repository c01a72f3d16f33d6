"""A remote source as two Terraform maps, by each object's identity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from ..._options.tokens import is_token
from ..._terraform.expressions import Expr, For, fn, variable
from ..._terraform.templates import condition
from ..addon_site import AddonSite
from ..annotations import with_own_annotations
from ..identity import identity_in_terraform
from ..selection import Selection
from ..source import RemoteSource
from .documents import all_objects, documents_of
from .fetch import fetch
from .limits import limit_conditions
from .normal import normal

_HEADER_FIELDS = ("key", "api_version", "namespace", "removal", "account", "exported", "expires")


@dataclass(frozen=True)
class Download:
    bodies: Expr
    headers: Expr
    check: Element
    """Everything that applies or commits the objects waits for this, so a bad file plans no deletion."""
    stages: set[str]
    """Those that it may have objects in."""
    tokens: Sequence[str] = ()
    """Each option that holds one."""
    text: Expr | None = None
    """The whole file, if it is one."""


def download(
    site: AddonSite,
    id: str,
    source: RemoteSource,
    selection: Selection,
    annotations: Mapping[str, str],
    namespace: str | None,
) -> Download:
    file_name, content = fetch(site, f"{id}_file", source)
    documents = site.local(f"{id}_documents", documents_of(content, site.expression(namespace) if namespace else ""))
    conditions = [*limit_conditions(site, id, documents, file_name), *all_objects(documents, file_name)]
    document = variable("document")
    wanted = For(document, in_=documents, where=selection.accepts_in_terraform(document)).to_list(document)
    for component in selection.components or [""]:
        found = fn.contains(wanted.splat("component"), component) if component else fn.length(wanted).above(0)
        conditions.append(condition(found, file_name, f" {selection.lacks(component)}"))
    check = site.declare(f"{id}_check", TerraformData(lifecycle={"precondition": conditions}))
    options = (source.address, source.sha256, namespace, *source.headers.values())
    tokens = [text for text in options if text and is_token(text)]
    return replace(
        by_identity(site, id, wanted, check, stages=selection.stages, annotations=annotations),
        tokens=tokens,
        text=content,
    )


def by_identity(
    site: AddonSite, id: str, wanted: Expr, check: Element, *, stages: set[str], annotations: Mapping[str, str]
) -> Download:
    """``wanted`` lists documents as ``documents_of`` gives them. Of two with one identity, the first counts."""
    document, identity, same = variable("document"), variable("identity"), variable("all")
    # Grouped, since a repeated key would fail here with Terraform's message before the check gives ours.
    grouped = For(document, in_=wanted).to_groups(identity_in_terraform(document.attr("key")), document)
    normals = site.local(f"{id}_wanted", For(identity, same, in_=grouped).to_map(identity, normal(same.at(0))))
    each = For(identity, document, in_=normals)
    name, value = variable("name"), variable("value")
    header = For(name, value, in_=document, where=fn.contains(_HEADER_FIELDS, name)).to_map(name, value)
    return Download(
        bodies=each.to_map(identity, with_own_annotations(document.attr("body"), annotations)),
        headers=each.to_map(identity, header),
        check=check,
        stages=stages,
    )
