"""Commits what the user adds to the cluster's folder, and stops the changes by which Flux would lose an object."""

import hashlib
import posixpath
from collections import Counter
from collections.abc import Collection, Sequence

from kube_addons_providers.arguments import Condition
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from ..._apply.owner import Owner
from ..._git.hosts.host import Publisher
from ..._objects.identity import object_key
from ..._objects.objects import Object
from ..._options.errors import ConfigError
from ..._options.tokens import STRING_TOKEN, is_token
from ..._terraform.blocks import Dependencies, address_of, reference
from ..._terraform.expressions import EACH_KEY, EACH_VALUE, SELF, Expr, fn
from ..._terraform.memory import remembered
from ..._terraform.templates import condition, template
from ..files import KUSTOMIZATION_FILE, OBJECTS_FILE
from ..install import releases
from .builders import ROOT_SOURCE
from .folder import YAML_SUFFIXES, Folder
from .specs import DEFAULT_NAMESPACE, NOTIFICATION_GROUP

FOLDER_FILES = "folder_files"

_CONTROLLERS = {NOTIFICATION_GROUP: releases.NOTIFICATION, "helm.toolkit.fluxcd.io": releases.HELM}


def check_fits(folder: Folder, root: tuple[str, str], controllers: Collection[str] | None) -> None:
    """``root`` is the namespace and name of Flux's own sync. Flux applies nothing while one object fails."""
    keys = {object_key(item) for _, item in folder.objects}
    for key, item in ((object_key(item), item) for file, item in folder.objects if file == OBJECTS_FILE):
        needed = _CONTROLLERS.get(key.partition("/")[0])
        if needed and controllers is not None and needed not in controllers:
            raise ConfigError(f"{key} needs the {needed}; add it to the install.")
        namespace = item["metadata"].get("namespace")
        if namespace == DEFAULT_NAMESPACE != root[0] and f"core/Namespace/{namespace}" not in keys:
            raise ConfigError(f"{key} is not in Flux's namespace; pass namespace={root[0]!r} to it.")
        spec = item["spec"] if isinstance(item.get("spec"), dict) else {}
        named = [spec.get("sourceRef"), *(spec["resources"] if isinstance(spec.get("resources"), list) else ())]
        default = dict(zip(("kind", "name"), ROOT_SOURCE.split("/"), strict=True))
        declared = f"source.toolkit.fluxcd.io/GitRepository/{namespace}/{default['name']}" in keys
        if default in named and (namespace, default["name"]) != root and not declared:
            raise ConfigError(
                f"{key} names {ROOT_SOURCE}, but Flux's source is 'GitRepository/{'/'.join(root)}'; pass that."
            )


def claim_committed(owner: Owner, folder: Folder, *, own: Sequence[Object], applied: Sequence[Object]) -> None:
    """Terraform may then not apply these objects too. It lets go of one that it has applied so far, and Flux adopts it.

    ``own`` are in Flux's own files, and ``applied`` are the add-on's that are in none.
    """
    own_keys, applied_keys = set(map(object_key, own)), set(map(object_key, applied))
    for file, item in folder.objects:
        if (key := object_key(item)) in applied_keys or (key in own_keys and file == OBJECTS_FILE):
            raise ConfigError(f"{key} in {file} is one of Flux's own objects; choose another name.")
    # In a file of the user's, one of those is a patch.
    for key in (key for _, item in folder.objects if (key := object_key(item)) not in own_keys):
        owner.claim(key)
        if not is_token(key):
            owner.inventory.left_alone.add(key)


def commit_folder(
    owner: Owner,
    publisher: Publisher,
    folder: Folder,
    contents: Expr,
    *,
    path: str,
    branch: str,
    root: tuple[str, str],
    after: Dependencies,
) -> None:
    """``contents`` maps each file's name to its text, and ``branch`` says in words where they go."""
    advice = "would commit a sensitive value to Git. Pass it in secret_variables, and write ${NAME} in its place."
    conditions = [condition(~fn.issensitive(contents.at(EACH_KEY)), EACH_KEY, f" {advice}")]
    if OBJECTS_FILE in folder.files:
        conditions.append(_is_listed(publisher, folder, contents, path))
    publisher.commit_file(
        FOLDER_FILES,
        template(posixpath.join(path, ""), EACH_KEY),
        contents.at(EACH_KEY),
        for_each=fn.toset(list(folder.files)),
        after=[*owner.start, *after, _pin_places(owner, folder, path, branch, root)],
        only_if=conditions,
    )


def _is_listed(publisher: Publisher, folder: Folder, contents: Expr, path: str) -> Condition:
    """Flux applies every file of the folder, unless a kustomization there lists them."""
    listing = posixpath.join(path, KUSTOMIZATION_FILE)
    is_ours = KUSTOMIZATION_FILE in folder.files
    text = contents.at(KUSTOMIZATION_FILE) if is_ours else publisher.read_file("current_listing", listing)
    return condition(
        fn.strcontains(fn.coalesce(text, OBJECTS_FILE), OBJECTS_FILE) | EACH_KEY.differs_from(OBJECTS_FILE),
        f"{listing} does not list {OBJECTS_FILE}, so Flux would never apply the objects. Add it to the resources.",
    )


def _pin_places(owner: Owner, folder: Folder, path: str, branch: str, root: tuple[str, str]) -> Element:
    """Terraform deletes the old file in one commit and adds the new one in another."""
    files = {object_key(item): file for file, item in folder.objects} | _known_by_text(folder)
    places = {
        template(STRING_TOKEN.sub("*", what)): template(f"{posixpath.join(path, file)} on {branch}")
        for what, file in {**files, "The cluster's folder": ""}.items()
    }
    release = owner.declare("files_may_move", TerraformData())
    flags = f"kustomization {root[1]} -n {root[0]}"
    stays = condition(
        SELF.attr("input").equals(EACH_VALUE),
        *(EACH_KEY, " would move from ", SELF.attr("input"), " to ", EACH_VALUE),
        f". Between the two commits, Flux could prune it. To go ahead:\n  flux suspend {flags}\n",
        *("Apply once with -replace=", address_of(release), f", and then:\n  flux resume {flags}"),
    )
    owner.helpers |= {"files_may_move", "file_places"}
    record = remembered(
        EACH_VALUE,
        for_each=owner.local("file_places", places),
        until_changed=[reference(release).attr("id")],
        only_if=[stays],
    )
    return owner.declare("file_places", record)


def _known_by_text(folder: Folder) -> dict[str, str]:
    """A YAML file with no object, such as a kustomization, may bring some in. Only its text tells that it has moved."""
    with_objects = {file for file, _ in folder.objects}
    digests = {
        file: hashlib.sha256(STRING_TOKEN.sub("*", text.to_json()).encode()).hexdigest()[:10]
        for file, text in folder.files.items()
        if file.endswith(YAML_SUFFIXES) and file not in with_objects
    }
    counts = Counter(digests.values())
    return {f"The file with the digest {digest}": file for file, digest in digests.items() if counts[digest] == 1}
