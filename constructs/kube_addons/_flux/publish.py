"""Gets the key and the cluster's files to the repository, on any host, or else the files into an output."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from .._apply.body import as_file
from .._apply.owner import Owner
from .._git.hosts.choice import FILE_TYPES
from .._git.hosts.host import Host, Publisher
from .._objects.objects import Object
from .._options.errors import ConfigError
from .._terraform.blocks import Dependencies, override
from .._terraform.expressions import Expr, fn
from .._terraform.templates import template
from . import guards
from .files import COMPONENTS_FILE, DEFAULT_KUSTOMIZATION, FILE_IDS, KUSTOMIZATION_FILE, SYNC_FILE, check_kustomization
from .objects.commit import FOLDER_FILES, commit_folder
from .objects.folder import Folder

_folders: WeakKeyDictionary[object, dict[tuple[str, str], dict[str, str]]] = WeakKeyDictionary()
"""By app, then by repository and branch: the add-on that syncs each folder."""


@dataclass(frozen=True)
class ClusterFiles:
    folder: str
    contents: Mapping[str, Expr]
    """By the file's name."""
    has_own_kustomization: bool

    @property
    def by_path(self) -> dict[str, Expr]:
        return {posixpath.join(self.folder, file): content for file, content in self.contents.items()}


@dataclass(frozen=True)
class Publication:
    done: Dependencies = ()
    files: Mapping[str, Expr] = field(default_factory=dict)
    """By the path in the repository."""


def publish(
    owner: Owner,
    host: Host,
    files: ClusterFiles,
    folder: Folder,
    *,
    path: str,
    root: tuple[str, str],
    public_key: str | None,
    keeps_key: bool,
    writable: bool,
    after: Dependencies,
    before_folder: Dependencies,
) -> Publication:
    """``keeps_key`` says that the user takes over the Secret, whose key must keep working."""
    if owner.enabled:
        claim_folder(owner, host, path)
    contents = {name: owner.hold(text) for name, text in folder.files.items()}
    by_path = files.by_path | {posixpath.join(path, name): content for name, content in contents.items()}
    if not host.commits:
        _output_files(owner, by_path)
    if (publisher := host.publisher(owner, files.folder)) is None:
        leave_folder(owner)
        return Publication((), by_path)
    if public_key is not None:
        publisher.add_deploy_key(public_key, title=f"flux ./{path} ({owner.path})", writable=writable)
    elif keeps_key:
        publisher.forget_deploy_key()
    if not host.commits:
        for id in (*FILE_IDS.values(), FOLDER_FILES):
            publisher.forget_file(id)
        return Publication(publisher.done, by_path)
    _commit_files(owner, publisher, files, after)
    if folder.files:
        branch = f"{host.branch} of {host.url(over_ssh=False)}"
        texts = owner.local(FOLDER_FILES, {template(name): content for name, content in contents.items()})
        commit_folder(owner, publisher, folder, texts, path=path, branch=branch, root=root, after=before_folder)
    return Publication(publisher.done, by_path)


def leave_folder(owner: Owner) -> None:
    """An earlier setting may have committed objects, which Flux would prune if their files were deleted."""
    for file_type in FILE_TYPES:
        owner.forget(file_type, FOLDER_FILES)


def render_files(
    owner: Owner, folder: str, components: Sequence[Object], sync: Sequence[Object], kustomization: str | None
) -> ClusterFiles:
    if kustomization is not None:
        check_kustomization(kustomization)
    values = {
        COMPONENTS_FILE: as_file(owner, components),
        SYNC_FILE: as_file(owner, sync),
        KUSTOMIZATION_FILE: template(kustomization or DEFAULT_KUSTOMIZATION),
    }
    contents = {file: owner.local(FILE_IDS[file], value) for file, value in values.items()}
    return ClusterFiles(folder, contents, kustomization is not None)


def claim_folder(owner: Owner, host: Host, path: str) -> None:
    """A cluster applies all that is below its folder, the files of another cluster included."""
    place = repository_of(host.url(over_ssh=False)), host.branch
    claimed = _folders.setdefault(owner.node.root, {}).setdefault(place, {})
    mine = posixpath.join("/", path, "")
    for folder, other in claimed.items():
        if mine.startswith(folder) or folder.startswith(mine):
            raise ConfigError(f"path {path!r} overlaps that of {other}; give each cluster a folder of its own.")
    claimed[mine] = owner.path


def repository_of(url: str) -> str:
    """``host/path``, as ``root_sync.repository_name`` gives it in Terraform. One table of cases tests both."""
    return re.sub(r"^\w+://(?:[^@/]+@)?([^:/]+)(?::\d+)?|(?:\.git)?/*$", r"\1", url.lower())


def _commit_files(owner: Owner, publisher: Publisher, files: ClusterFiles, after: Dependencies) -> None:
    paths = dict(zip(files.contents, files.by_path, strict=True))
    conditions = guards.nothing_sensitive(files.contents)
    for file, id in ((COMPONENTS_FILE, "current_components"), (SYNC_FILE, "current_sync")):
        current = publisher.read_file(id, paths[file])
        conditions.append(guards.nothing_lasting_pruned(owner, file, paths[file], current, files.contents[file]))
    if not files.has_own_kustomization:
        current = publisher.read_file("current_kustomization", paths[KUSTOMIZATION_FILE])
        conditions.append(guards.kustomization_is_plain(paths[KUSTOMIZATION_FILE], current))
    for file, content in files.contents.items():
        # The other commits wait for this first one. It runs to thousands of lines, of objects that the plan shows.
        is_first = file == COMPONENTS_FILE
        shown = fn.sensitive(content) if is_first else content
        publisher.commit_file(
            FILE_IDS[file], template(paths[file]), shown, after=after, only_if=conditions if is_first else []
        )


def _output_files(owner: Owner, by_path: Mapping[str, Expr]) -> None:
    value = owner.local("files", {template(path): content for path, content in by_path.items()})
    output = owner.output("files", value, "Commit these files to the repository.", sensitive=True)
    override(output, "precondition", guards.nothing_sensitive(by_path))
