"""A cluster's folder in a repository."""

import posixpath
import re
from weakref import WeakKeyDictionary

from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element

from .._apply.owner import Owner
from .._git.hosts.host import Host
from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token
from .._terraform.expressions import SELF, fn
from .._terraform.memory import remembered
from .._terraform.templates import condition, template

KUSTOMIZATION_FILE = "kustomization.yaml"
OBJECTS_FILE = "kube-addons.yaml"
_folders: WeakKeyDictionary[object, dict[tuple[str, str], dict[str, str]]] = WeakKeyDictionary()
"""By app, then by repository and branch: the add-on that syncs each folder."""


def normalize_path(path: str) -> str:
    """The folder relative to the repository's root, which is the empty string."""
    allowed = "a folder inside the repository, such as 'clusters/production'"
    checks.matches("path", path, r"[^\x00-\x1f\\:#?%]+", f"{allowed}, with none of \\ : # ? %")
    if not is_token(path) and (".." in path or ".git" in path.split("/")):
        checks.refuse("path", path, allowed)
    normal = posixpath.normpath(path).lstrip("/")
    return "" if normal == "." else normal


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


def below(path: str, other: object) -> str | None:
    """The way from the cluster's folder to another path of the repository, if that lies inside it."""
    inner, outer = (posixpath.normpath(posixpath.join("/", str(item).lstrip("/"))) for item in (other, path))
    prefix = posixpath.join(outer, "")
    return inner.removeprefix(prefix) if inner.startswith(prefix) and inner != outer else None


def pin_default_path(owner: Owner, path: str, *, is_default: bool) -> Element:
    """The default path follows the stack's name. If it moved with a rename, every workload would be pruned."""
    if not is_default:
        return owner.declare("path", TerraformData(input=template(path)))
    first = SELF.attr("input")
    # The repository's root is the empty string, which is no value for the option.
    former = fn.coalesce(first, "./")
    message = (
        *("The cluster syncs ./", first, f', but the default path is now ./{path}. Pass path="', former, '".'),
        f' To move, copy your files there and pass path="{path}".',
    )
    unchanged = condition(first.equals(owner.expression(path)), *message)
    return owner.declare("path", remembered(template(path), only_if=[unchanged]))
