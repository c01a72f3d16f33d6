"""Commits what the user adds to the cluster's folder, and stops the changes by which an object would be lost."""

import hashlib
import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from kube_addons_providers.builtin import TerraformData

from .._apply.owner import Owner
from .._git.hosts.choice import FILE_TYPES
from .._objects.hand_over import OWNER_FILE
from .._objects.identity import object_key
from .._objects.objects import Object
from .._options.errors import ConfigError
from .._options.tokens import STRING_TOKEN, is_token
from .._terraform.blocks import address_of, reference
from .._terraform.expressions import EACH_KEY, EACH_VALUE, SELF, fn
from .._terraform.memory import remembered
from .._terraform.specs import Block, Dependencies
from .._terraform.templates import condition, template
from .folder import YAML_SUFFIXES, Folder
from .paths import OBJECTS_FILE
from .repository import Repository

FOLDER_FILES = "folder_files"


@dataclass(frozen=True)
class Pause:
    """Holds the commands that suspend and resume the root, which applies and prunes nothing in between."""

    begin: str
    end: str


def claim_committed(owner: Owner, folder: Folder, *, own: Sequence[Object], applied: Sequence[Object]) -> None:
    """Claims the committed objects, so that no add-on can also apply them with Terraform.

    If Terraform has applied one so far, it lets go of that object, and the engine adopts it.

    ``own`` are the objects in the engine's own files. ``applied`` are those of the add-on that are in no file.
    """
    own_keys, applied_keys = set(map(object_key, own)), set(map(object_key, applied))
    for file, item in folder.objects:
        if (key := object_key(item)) in applied_keys or (key in own_keys and file == OBJECTS_FILE):
            raise ConfigError(f"{key} in {file} is one of the add-on's own objects; choose another name.")
    owner.in_git |= {object_key(item): item for item in (*(item for _, item in folder.objects), *own)}
    # If a file of the user's names one of the engine's own objects, that is a patch, and needs no claim.
    for key in (key for _, item in folder.objects if (key := object_key(item)) not in own_keys):
        owner.claim(key)
        if not is_token(key):
            owner.inventory.left_alone.add(key)


def leave_folder(owner: Owner) -> None:
    """Has Terraform forget the files that it committed earlier. To delete them would have their objects pruned."""
    for file_type in FILE_TYPES:
        owner.forget(file_type, FOLDER_FILES)
        owner.forget(file_type, OWNER_FILE)


def commit_folder(
    repository: Repository, folder: Folder, *, pause: Pause, instead_of_secret: str, after: Dependencies
) -> None:
    owner = repository.owner
    contents = owner.local(
        FOLDER_FILES,
        {template(name): owner.hold(repository.fitting(name, text)) for name, text in folder.files.items()},
    )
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


def _pin_places(owner: Owner, folder: Folder, path: str, branch: str, pause: Pause) -> Block:
    """Stops a plan that moves an object to another file.

    Terraform deletes the old file in one commit and adds the new one in another, and the engine could prune in between.
    """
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
    """Returns the YAML files that hold no object, such as kustomizations, each by a digest of its text.

    Such a file may bring objects in, and only its unchanged text can show that it has moved.
    """
    with_objects = {file for file, _ in folder.objects}
    digests = {
        file: hashlib.sha256(STRING_TOKEN.sub("*", text.to_json()).encode()).hexdigest()[:10]
        for file, text in folder.files.items()
        if file.endswith(YAML_SUFFIXES) and file not in with_objects
    }
    counts = Counter(digests.values())
    return {f"The file with the digest {digest}": file for file, digest in digests.items() if counts[digest] == 1}
