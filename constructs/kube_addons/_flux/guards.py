"""Conditions that stop a change which would leak a secret, or have a running Flux delete something."""

from collections.abc import Mapping

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from .._terraform.blocks import Blocks
from .._terraform.expressions import SELF, Expr, For, fn, variable
from .._terraform.memory import remembered
from .._terraform.templates import condition, template
from .files import COMPONENTS_FILE, FILE_IDS, PRUNE_ANNOTATION, SYNC_FILE

# The kind and name of each object whose deletion takes others along.
_LASTING = r"\nkind: (CustomResourceDefinition|Namespace|Kustomization)\nmetadata:\n(?:  .*\n)*?  name: \"?([-.\w]+)"


def nothing_sensitive(contents: Mapping[str, Expr]) -> list[Condition]:
    advice = "would commit a sensitive value to Git. Put it in a Secret, or in secret_variables."
    return [condition(~fn.issensitive(content), f"{file} {advice}") for file, content in contents.items()]


def kustomization_is_plain(path: str, current: Expr) -> Condition:
    """If a customised one were overwritten, Flux would prune the user's own resources and undo their patches."""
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
    """The part of a file, which may be null, that lacks the annotation against pruning."""
    body = variable("body")
    documents = fn.split("\n---", fn.replace(fn.coalesce(file, " "), "\r", ""))
    is_protected = fn.strcontains(body, f"{PRUNE_ANNOTATION}: disabled")
    return fn.join("\n", For(body, in_=documents, where=~is_protected).to_list(body))


def nothing_lasting_pruned(owner: Blocks, file: str, path: str, current: Expr, new: Expr) -> Condition:
    """What another tool committed lacks the annotation against pruning, so Flux deletes what leaves the file."""
    dropped = fn.setsubtract(lasting_objects(prunable_documents(current)), lasting_objects(new))
    lost = owner.local(f"{FILE_IDS[file]}_pruned", dropped)
    return condition(
        fn.length(lost).equals(0),
        f"Overwriting {path} would have Flux prune ",
        fn.join(", ", lost),
        ". Deploy once with the components, namespace and sync name that the file has now.",
    )


def pin_default_path(owner: Blocks, path: str, *, is_default: bool) -> Element:
    """The default path follows the stack's name. If it moved with a rename, Flux would prune every workload."""
    if not is_default:
        return owner.declare("path", TerraformData(input=template(path)))
    first = SELF.attr("input")
    # The repository's root is the empty string, which is no value for the option.
    former = fn.coalesce(first, "./")
    message = (
        *("Flux syncs ./", first, f', but the default path is now ./{path}. Pass path="', former, '".'),
        f' To move, copy your files there and pass path="{path}".',
    )
    unchanged = condition(first.equals(owner.expression(path)), *message)
    return owner.declare("path", remembered(template(path), only_if=[unchanged]))
