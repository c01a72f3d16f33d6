"""Commits what the user adds to the cluster's folder, and stops the changes by which an object would be lost."""

import hashlib
import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from .._apply.owner import Owner
from .._git.hosts.choice import FILE_TYPES
from .._objects.identity import object_key
from .._objects.objects import Object
from .._options.errors import ConfigError
from .._options.tokens import STRING_TOKEN, is_token
from .._terraform.blocks import Dependencies, address_of, reference
from .._terraform.expressions import EACH_KEY, EACH_VALUE, SELF, fn
from .._terraform.memory import remembered
from .._terraform.templates import condition, template
from .folder import YAML_SUFFIXES, Folder
from .paths import OBJECTS_FILE
from .repository import Repository

FOLDER_FILES = "folder_files"


@dataclass(frozen=True)
class Pause:
    """The commands between which the root applies and prunes nothing."""

    begin: str
    end: str


def claim_committed(owner: Owner, folder: Folder, *, own: Sequence[Object], applied: Sequence[Object]) -> None:
    """Terraform may then not apply these objects too. It lets go of one that it has applied so far, and Git adopts it.

    ``own`` are in the controller's own files, and ``applied`` are the add-on's that are in none.
    """
    own_keys, applied_keys = set(map(object_key, own)), set(map(object_key, applied))
    for file, item in folder.objects:
        if (key := object_key(item)) in applied_keys or (key in own_keys and file == OBJECTS_FILE):
            raise ConfigError(f"{key} in {file} is one of the add-on's own objects; choose another name.")
    owner.in_git |= {object_key(item): item for item in (*(item for _, item in folder.objects), *own)}
    # In a file of the user's, one of those is a patch.
    for key in (key for _, item in folder.objects if (key := object_key(item)) not in own_keys):
        owner.claim(key)
        if not is_token(key):
            owner.inventory.left_alone.add(key)


def leave_folder(owner: Owner) -> None:
    """An earlier setting may have committed objects, which would be pruned if their files were deleted."""
    for file_type in FILE_TYPES:
        owner.forget(file_type, FOLDER_FILES)


def commit_folder(
    repository: Repository, folder: Folder, *, pause: Pause, instead_of_secret: str, after: Dependencies
) -> None:
    owner = repository.owner
    contents = owner.local(FOLDER_FILES, {template(name): owner.hold(text) for name, text in folder.files.items()})
    advice = f" would commit a sensitive value to Git. {instead_of_secret}"
    conditions = [condition(~fn.issensitive(contents.at(EACH_KEY)), EACH_KEY, advice)]
    if OBJECTS_FILE in folder.files:
        conditions.append(repository.lists(OBJECTS_FILE, unless=EACH_KEY.differs_from(OBJECTS_FILE)))
    repository.publisher.commit_file(
        FOLDER_FILES,
        template(posixpath.join(repository.path, ""), EACH_KEY),
        contents.at(EACH_KEY),
        for_each=fn.toset(list(folder.files)),
        after=[*owner.start, *after, _pin_places(owner, folder, repository.path, repository.branch, pause)],
        only_if=conditions,
    )


def _pin_places(owner: Owner, folder: Folder, path: str, branch: str, pause: Pause) -> Element:
    """Terraform deletes the old file in one commit and adds the new one in another."""
    files = {object_key(item): file for file, item in folder.objects} | _known_by_text(folder)
    places = {
        template(STRING_TOKEN.sub("*", what)): template(f"{posixpath.join(path, file)} on {branch}")
        for what, file in {**files, "The cluster's folder": ""}.items()
    }
    release = owner.declare("files_may_move", TerraformData())
    stays = condition(
        SELF.attr("input").equals(EACH_VALUE),
        *(EACH_KEY, " would move from ", SELF.attr("input"), " to ", EACH_VALUE),
        f". Between the two commits, it could be pruned. To go ahead:\n  {pause.begin}\n",
        *("Apply once with -replace=", address_of(release), f", and then:\n  {pause.end}"),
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
