"""What the user adds to the cluster's folder: objects, which share one file, and files of their own."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..._kube.addon_site import AddonSite
from ..._kube.documents import objects_of
from ..._kube.headers import header
from ..._kube.identity import SECRET_KEY, identity_of, object_key
from ..._kube.object_list import parts_of
from ..._kube.objects import Object, annotated
from ..._kube.removal import REMOVAL_ANNOTATION, RemovalPolicy
from ..._kube.source import ObjectsSource
from ..._kube.yaml.reader import read_documents, read_file
from ..._kube.yaml.writer import to_yaml_template
from ..._options import checks
from ..._options.errors import ConfigError, located
from ..._options.tokens import STRING_TOKEN, is_token
from ..._terraform.templates import Template, template
from ..files import KUSTOMIZATION_FILE, OBJECTS_FILE, PRUNE_ANNOTATION, normalize_path

ExtraFiles = Mapping[str, "str | os.PathLike[str]"]

_HOLDS_DATA = r"core/(?:Namespace|PersistentVolume|PersistentVolumeClaim)/|apiextensions.k8s.io/"
_KUSTOMIZATION_KEY = "kustomize.toolkit.fluxcd.io/Kustomization/"
_VARIABLE = r"\$\{\w+\}"


@dataclass
class Folder:
    files: dict[str, Template] = field(default_factory=dict)
    """By the path from the cluster's folder."""
    objects: list[tuple[str, Object]] = field(default_factory=list)
    """Each that is known to be in them, after its file."""
    secrets: list[Object] = field(default_factory=list, repr=False)
    """Of the builders. They are never committed."""


def folder_of(
    site: AddonSite, objects: Sequence[Mapping[str, Any]], extra_files: ExtraFiles, own_folder: str
) -> Folder:
    """``own_folder`` is that of Flux's own files."""
    folder = Folder()
    checks.instance("objects", objects, list, tuple)
    with located("objects"):
        _add_objects(site, folder, objects)
    checks.instance("extra_files", extra_files, Mapping)
    for name, content in extra_files.items():
        with located(f"extra_files[{name!r}]"):
            _add_file(site, folder, _checked_name(name, folder, own_folder), content)
    files: dict[str, str] = {}
    for file, item in folder.objects:
        # A patch names the object that it changes, but only a folder with a kustomization can have one.
        has_patches = any(posixpath.basename(name) == KUSTOMIZATION_FILE for name in folder.files)
        if (first := files.setdefault(identity_of(object_key(item)), file)) != file and not has_patches:
            raise ConfigError(f"{object_key(item)} is in both {first} and {file}; remove one.")
    folder.objects = [(file, item) for file, item in folder.objects if files[identity_of(object_key(item))] == file]
    return folder


def _add_objects(site: AddonSite, folder: Folder, given: Sequence[Mapping[str, Any]]) -> None:
    for parts in parts_of(given):
        parts.announce(site)
        folder.secrets += parts.secrets
    applied = set(map(object_key, folder.secrets))
    pieces: list[str | Template] = []
    for item in ObjectsSource(given).read():
        if object_key(item) not in applied:
            with located(object_key(item)):
                header(item)
                _refuse_plain_secret(item)
                pieces += ["---\n", to_yaml_template(_protected(item, site.removal), site.hold)]
            folder.objects.append((OBJECTS_FILE, item))
    # In one file, every change to them is one commit, and Flux never sees half of it.
    if pieces:
        folder.files[OBJECTS_FILE] = template(*pieces)


def _protected(item: Object, removal: RemovalPolicy) -> Object:
    """Flux prunes what leaves the file, but for what the removal policy keeps."""
    key, own = object_key(item), (item["metadata"].get("annotations") or {}).get(REMOVAL_ANNOTATION)
    if (own or removal.value) == RemovalPolicy.DESTROY.value:
        return item
    if key.startswith(_KUSTOMIZATION_KEY) and isinstance(item.get("spec"), dict) and not is_token(item["spec"]):
        item = {**item, "spec": {"deletionPolicy": "Orphan", **item["spec"]}}
    return annotated(item, {PRUNE_ANNOTATION: "disabled"}) if own or re.match(_HOLDS_DATA, key) else item


def _checked_name(name: str, folder: Folder, own_folder: str) -> str:
    checks.known("the name", name, "it is part of the file's address in Terraform")
    normal = normalize_path(name)
    if not normal or name.startswith("/") or name.endswith("/"):
        checks.refuse("the name", name, "a file's path from the cluster's folder, such as 'apps/shop.yaml'")
    if normal == OBJECTS_FILE or normal.split("/")[0] == own_folder:
        raise ConfigError(f"{OBJECTS_FILE} and the folder {own_folder} are the library's; choose another name.")
    for other in folder.files:
        if f"{normal}/".startswith(f"{other}/") or other.startswith(f"{normal}/"):
            raise ConfigError(f"the name clashes with {other}; choose another.")
    return normal


def _add_file(site: AddonSite, folder: Folder, name: str, content: "str | os.PathLike[str]") -> None:
    checks.instance("the content", content, str, os.PathLike)
    text = content if isinstance(content, str) else read_file(Path(content).expanduser())
    if not text.strip():
        raise ConfigError("the file is empty, and Flux would prune all that it held; drop it from extra_files.")
    if "PRIVATE KEY-----" in text or "AGE-SECRET-KEY-1" in text:
        raise ConfigError("it holds a private key, which must not be committed; encrypt it with SOPS.")
    folder.files[name] = template(text)
    if not name.endswith((".yaml", ".yml")) or STRING_TOKEN.fullmatch(text.strip()):
        return
    documents = read_documents(text, name)
    if any(isinstance(document.value, str) for document in documents):
        raise ConfigError("it is not a YAML file's content; to have a file read, pass a pathlib.Path.")
    # Anything else may be a kustomization, or values or a patch that one reads.
    objects = objects_of(document for document in documents if _is_object(document.value))
    for item in objects:
        with located(object_key(item)):
            _refuse_plain_secret(item)
        _warn_if_prunable(site, name, item)
    folder.objects += [(name, item) for item in objects]


def _is_object(value: object) -> bool:
    if not isinstance(value, Mapping) or str(value.get("apiVersion")).startswith("kustomize.config.k8s.io/"):
        return False
    return "apiVersion" in value and "kind" in value and ("metadata" in value or "items" in value)


def _refuse_plain_secret(item: Object) -> None:
    if not object_key(item).startswith(SECRET_KEY) or "sops" in item:
        return
    for values in (item.get("data") or {}, item.get("stringData") or {}):
        for key, value in values.items() if isinstance(values, Mapping) else [("its data", None)]:
            if value != "" and not (isinstance(value, str) and re.search(_VARIABLE, value)):
                raise ConfigError(
                    f"{key} would be committed in the clear. Encrypt the Secret with SOPS, write '${{NAME}}' and pass "
                    "the value in secret_variables, or apply it with Manifests."
                )


def _warn_if_prunable(site: AddonSite, name: str, item: Object) -> None:
    key, annotations = object_key(item), item["metadata"].get("annotations") or {}
    if site.removal is RemovalPolicy.RETAIN and re.match(_HOLDS_DATA, key) and PRUNE_ANNOTATION not in annotations:
        site.warn(f"Flux deletes {key} if it leaves {name}. To keep it, annotate it with {PRUNE_ANNOTATION}: disabled.")
