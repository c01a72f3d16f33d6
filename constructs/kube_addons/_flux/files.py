"""The files of a cluster's folder: the three that ``flux bootstrap`` keeps, and one for the user's objects."""

import posixpath

from .._objects.yaml.reader import read_documents
from .._objects.yaml.writer import to_yaml
from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import is_token

COMPONENTS_FILE = "gotk-components.yaml"
SYNC_FILE = "gotk-sync.yaml"
KUSTOMIZATION_FILE = "kustomization.yaml"
OBJECTS_FILE = "kube-addons.yaml"

PRUNE_ANNOTATION = "kustomize.toolkit.fluxcd.io/prune"

FILE_IDS = {
    COMPONENTS_FILE: "components_file",
    SYNC_FILE: "sync_file",
    KUSTOMIZATION_FILE: "kustomization_file",
}

DEFAULT_KUSTOMIZATION = to_yaml(
    {
        "apiVersion": "kustomize.config.k8s.io/v1beta1",
        "kind": "Kustomization",
        "resources": [COMPONENTS_FILE, SYNC_FILE],
    }
)


def normalize_path(path: str) -> str:
    """The folder relative to the repository's root, which is the empty string."""
    allowed = "a folder inside the repository, such as 'clusters/production'"
    checks.matches("path", path, r"[^\x00-\x1f\\:#?%]+", f"{allowed}, with none of \\ : # ? %")
    if not is_token(path) and (".." in path or ".git" in path.split("/")):
        checks.refuse("path", path, allowed)
    normal = posixpath.normpath(path).lstrip("/")
    return "" if normal == "." else normal


def check_kustomization(text: str) -> None:
    if not is_token(text):
        documents = read_documents(text, "kustomization")
        if len(documents) != 1 or not isinstance(documents[0].value, dict):
            raise ConfigError("kustomization is not one YAML mapping; pass the text of a kustomization.yaml.")
