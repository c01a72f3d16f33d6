"""Has Helm render a release, with no cluster."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .._helm.options import USUAL_APIS
from .._helm.release import Release
from .._helm.survey import without_tokens
from .._objects.normal import in_namespace
from .._objects.objects import Object
from .._objects.yaml.reader import read_documents


def render(helm: str, release: Release) -> list[Object]:
    if not shutil.which(helm):
        raise AssertionError(
            f"To render a chart takes Helm, and there is no program {helm}. Install it, or pass helm=."
        )
    if release.chart.at_synth is None:
        raise AssertionError(f"Only Terraform knows where the chart of {release.id} is, so it cannot be rendered.")
    with tempfile.TemporaryDirectory(prefix="kube-addons-") as folder:
        layers = [layer for layer in map(without_tokens, release.layers) if isinstance(layer, dict)]
        for index, layer in enumerate(layers):
            Path(folder, f"{index}.json").write_text(json.dumps(layer))
        command = [
            *(helm, "template", release.name, str(release.chart.at_synth), f"--namespace={release.namespace}"),
            *("--skip-tests", f"--kube-version={release.options.kube_version}"),
            *(f"--api-versions={api}" for api in (*USUAL_APIS, *release.options.api_versions)),
            *(f"--values={Path(folder, f'{index}.json')}" for index in range(len(layers))),
        ]
        environment = {**os.environ, "KUBECONFIG": str(Path(folder, "none"))}
        result = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise AssertionError(f"Helm cannot render {release.id}: {result.stderr.strip()}")
    documents = (document.value for document in read_documents(result.stdout, release.id, last_key_wins=True))
    return [
        in_namespace(item, release.namespace) for item in documents if isinstance(item, dict) and "metadata" in item
    ]
