"""Names the three files that ``flux bootstrap`` keeps in a cluster's folder."""

from .._gitops.paths import KUSTOMIZATION_FILE
from .._objects.yaml.reader import read_documents
from .._objects.yaml.writer import to_yaml
from .._options.errors import ConfigError
from .._options.tokens import is_token

COMPONENTS_FILE = "gotk-components.yaml"
SYNC_FILE = "gotk-sync.yaml"

SUBSTITUTE_ANNOTATION = "kustomize.toolkit.fluxcd.io/substitute"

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


def check_kustomization(text: str) -> None:
    if not is_token(text):
        documents = read_documents(text, "kustomization")
        if len(documents) != 1 or not isinstance(documents[0].value, dict):
            raise ConfigError("kustomization is not one YAML mapping; pass the text of a kustomization.yaml.")
