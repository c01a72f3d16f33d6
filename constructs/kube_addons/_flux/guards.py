"""Builds the conditions that stop a change which would have a running Flux delete something."""

from kube_addons_providers.arguments import Condition

from .._objects.prune_marks import FLUX_PRUNE
from .._terraform.blocks import Blocks
from .._terraform.expressions import Expr, For, fn, variable
from .._terraform.templates import condition, none_listed
from .files import COMPONENTS_FILE, FILE_IDS, SYNC_FILE

# This finds the kind and name of each object whose deletion takes others along.
_LASTING = r"\nkind: (CustomResourceDefinition|Namespace|Kustomization)\nmetadata:\n(?:  .*\n)*?  name: \"?([-.\w]+)"


def kustomization_is_plain(path: str, current: Expr) -> Condition:
    """Returns a condition that the repository's kustomization is not customised.

    If a customised one were overwritten, Flux would prune the user's own resources and undo their patches.
    """
    other_keys = fn.setsubtract(fn.keys(fn.yamldecode(current)), ["apiVersion", "kind", "resources"])
    other_files = fn.setsubtract(fn.yamldecode(current).attr("resources"), [COMPONENTS_FILE, SYNC_FILE])
    return condition(
        fn.try_((fn.length(other_keys) + fn.length(other_files)).equals(0), current.equals(None)),
        f"{path} in the repository is customised. Pass its text as kustomization=, or delete it.",
    )


def lasting_objects(text: Expr) -> Expr:
    found = variable("found")
    return For(found, in_=fn.regexall(_LASTING, text)).to_list(fn.join(" ", found))


def prunable_documents(file: Expr) -> Expr:
    """Returns the documents of a file that lack the annotation against pruning. The file may be null."""
    body = variable("body")
    documents = fn.split("\n---", fn.replace(fn.coalesce(file, " "), "\r", ""))
    is_protected = fn.strcontains(body, f"{FLUX_PRUNE}: disabled")
    return fn.join("\n", For(body, in_=documents, where=~is_protected).to_list(body))


def nothing_lasting_pruned(owner: Blocks, file: str, path: str, current: Expr, new: Expr) -> Condition:
    """Returns a condition that overwriting the file prunes no CRD, Namespace or Kustomization.

    What another tool committed lacks the annotation against pruning, so Flux deletes what leaves the file.
    """
    dropped = fn.setsubtract(lasting_objects(prunable_documents(current)), lasting_objects(new))
    lost = owner.local(f"{FILE_IDS[file]}_pruned", dropped)
    return none_listed(
        lost,
        f"Overwriting {path} would have Flux prune ",
        ". Deploy once with the components, namespace and sync name that the file has now.",
    )
