"""What the user adds to the cluster's folder: objects, which share one file, and files of their own."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from ..._apply.owner import Owner
from ..._objects.documents import objects_of
from ..._objects.identity import is_cluster_wide, object_key, stage_of
from ..._objects.object_list import parts_of
from ..._objects.objects import Object
from ..._objects.removal import RemovalPolicy, own_policy
from ..._objects.source import ObjectsSource
from ..._objects.yaml.reader import read_documents, read_file
from ..._objects.yaml.writer import to_yaml_template
from ..._options import checks
from ..._options.errors import ConfigError, located
from ..._options.tokens import STRING_TOKEN
from ..._terraform.templates import Template, template
from ..files import KUSTOMIZATION_FILE, OBJECTS_FILE, normalize_path
from .plain_secrets import refuse_generated_secret, refuse_plain_secret, refuse_private_key
from .pruning import kept_by_policy, loss_if_pruned

ExtraFiles = Annotated[Mapping[str, str | os.PathLike[str]], checks.later]

YAML_SUFFIXES = (".yaml", ".yml")
_KUSTOMIZATION_NAMES = (KUSTOMIZATION_FILE, "kustomization.yml", "Kustomization")


@dataclass
class Folder:
    files: dict[str, Template] = field(default_factory=dict)
    """By the path from the cluster's folder."""
    texts: dict[str, str] = field(default_factory=dict, repr=False)
    """Of the user's own files, as they were given."""
    objects: list[tuple[str, Object]] = field(default_factory=list)
    """Each that is known to be in them, after its file."""
    secrets: list[Object] = field(default_factory=list, repr=False)
    """Of the builders. They are never committed."""


def folder_of(owner: Owner, objects: Sequence[Mapping[str, Any]], extra_files: ExtraFiles, own_folder: str) -> Folder:
    """``own_folder`` is that of Flux's own files."""
    folder = Folder()
    with located("objects"):
        _add_objects(owner, folder, objects)
    checks.instance("extra_files", extra_files, Mapping)
    # A kustomization may read files that are no objects, and patches, which name the object that they change.
    has_kustomization = any(posixpath.basename(str(name)) in _KUSTOMIZATION_NAMES for name in extra_files)
    for name, content in extra_files.items():
        with located(f"extra_files[{name!r}]"):
            _add_file(owner, folder, _checked_name(name, folder, own_folder), content, has_kustomization)
    for name in (name for name in folder.texts if posixpath.basename(name) in _KUSTOMIZATION_NAMES):
        with located(f"extra_files[{name!r}]"):
            refuse_generated_secret(name, folder.texts)
    files: dict[str, str] = {}
    for file, item in folder.objects:
        if (first := files.setdefault(object_key(item), file)) != file and not has_kustomization:
            raise ConfigError(f"{object_key(item)} is in both {first} and {file}; remove one.")
    folder.objects = [(file, item) for file, item in folder.objects if files[object_key(item)] == file]
    return folder


def _add_objects(owner: Owner, folder: Folder, given: Sequence[Mapping[str, Any]]) -> None:
    objects = ObjectsSource(given).read()
    for parts in parts_of(given):
        parts.announce(owner)
        folder.secrets += parts.secrets
    applied = set(map(object_key, folder.secrets))
    pieces: list[str | Template] = []
    for item in (item for item in objects if object_key(item) not in applied):
        with located(object_key(item)):
            _check_object(item)
            pieces += ["---\n", to_yaml_template(kept_by_policy(item, owner.removal), owner.hold)]
        folder.objects.append((OBJECTS_FILE, item))
    # In one file, every change to them is one commit, and Flux never sees half of it.
    if pieces:
        folder.files[OBJECTS_FILE] = template(*pieces)


def _check_object(item: Object) -> None:
    key = object_key(item)
    own_policy(item)
    refuse_plain_secret(item)
    refuse_private_key(repr(item))
    is_known = stage_of(key) != "custom" or ".toolkit.fluxcd.io/" in key
    if is_known and not is_cluster_wide(key) and not item["metadata"].get("namespace"):
        raise ConfigError("it has no namespace, and Flux assumes none; add one.")


def _checked_name(name: str, folder: Folder, own_folder: str) -> str:
    checks.known("the name", name, "it is part of the file's address in Terraform")
    allowed = "a file's path from the cluster's folder, such as 'apps/shop.yaml'"
    checks.matches("the name", name, r"(?!/|.*\.\.|(?:.*/)?\.?$).+", allowed)
    normal = normalize_path(name)
    if normal == OBJECTS_FILE or normal.split("/")[0] == own_folder:
        raise ConfigError(f"{OBJECTS_FILE} and the folder {own_folder} are the library's; choose another name.")
    if normal in _KUSTOMIZATION_NAMES[1:]:
        raise ConfigError(f"only a {KUSTOMIZATION_FILE} is checked to list the other files; give it that name.")
    for other in folder.files:
        if f"{normal}/".startswith(f"{other}/") or other.startswith(f"{normal}/"):
            raise ConfigError(f"the name clashes with {other}; choose another.")
    return normal


def _add_file(
    owner: Owner, folder: Folder, name: str, content: "str | os.PathLike[str]", has_kustomization: bool
) -> None:
    checks.instance("the content", content, str, os.PathLike)
    text = content if isinstance(content, str) else read_file(Path(content).expanduser())
    if not text:
        raise ConfigError("the file is empty; drop it from extra_files, or give a .gitkeep a line break.")
    refuse_private_key(text)
    folder.files[name], folder.texts[name] = template(text), text
    if not name.endswith((*YAML_SUFFIXES, ".json")) or STRING_TOKEN.fullmatch(text.strip()):
        return
    documents = [document for document in read_documents(text, name) if document.value is not None]
    if not documents:
        raise ConfigError("the file is empty, and Flux would prune all that it held; drop it from extra_files.")
    if any(isinstance(document.value, str) for document in documents):
        raise ConfigError("it is not the content of a YAML or JSON file; to have a file read, pass a pathlib.Path.")
    if name.endswith(YAML_SUFFIXES) and not has_kustomization and not all(_is_object(item.value) for item in documents):
        owner.warn(
            f"{name} is not all Kubernetes objects. Unless a kustomization lists the files, Flux applies nothing."
        )
    for item in objects_of(document for document in documents if _is_object(document.value)):
        with located(object_key(item)):
            refuse_plain_secret(item)
        if owner.removal is RemovalPolicy.RETAIN and (loss := loss_if_pruned(item)):
            owner.warn(f"If {object_key(item)} leaves {name}, {loss}")
        folder.objects.append((name, item))


def _is_object(value: object) -> bool:
    if not isinstance(value, Mapping) or str(value.get("apiVersion")).startswith("kustomize.config.k8s.io/"):
        return False
    return "apiVersion" in value and "kind" in value and ("metadata" in value or "items" in value)
