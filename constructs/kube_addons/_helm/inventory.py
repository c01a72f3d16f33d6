"""A record of the objects in a release. A plan has only the new rendering, so a diff needs it to tell what goes."""

from kube_addons_providers.builtin import TerraformData

from .._apply.owner import Owner
from .._objects.identity import JOB_KEY
from .._terraform.expressions import Expr, For, fn, literal, variable
from .documents import bodies_in, from_head, key_of
from .release import Release
from .rendering import is_kept, manifest_of


def record_objects(owner: Owner, release: Release, rendering: Expr) -> None:
    """By each object's key, whether Helm leaves it in place. Call it once the release is declared."""
    body, head, found, key, alike = map(variable, ("body", "head", "found", "key", "alike"))
    is_hook = fn.can(head.attr("metadata.annotations").at("helm.sh/hook"))
    described = literal(
        [{"key": key_of(head, owner.expression(release.namespace)), "kept": is_kept(head), "hook": is_hook}]
    )
    documents = For(body, in_=bodies_in(manifest_of(rendering)))
    every = fn.flatten(documents.to_list(from_head(body, head, described, [])))
    # A hook or a Job may get a new name in each rendering, and no plan would then be empty.
    lasting = For(found, in_=every, where=~found.attr("hook") & ~fn.startswith(found.attr("key"), JOB_KEY))
    by_key = For(key, alike, in_=lasting.to_groups(found.attr("key"), found.attr("kept"))).to_map(key, alike.at(0))
    owner.helpers.add("objects")
    owner.declare("objects", TerraformData(input=by_key), depends_on=[owner.elements["release"]])
