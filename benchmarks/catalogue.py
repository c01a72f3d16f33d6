"""The catalogue's eight add-ons on their real charts, beside ``helm install`` of the same charts."""

import json
import shlex
from pathlib import Path
from typing import Any

from kube_addons.sandbox._services import Services, running

from .baselines import SHARED
from .deploys import library
from .measure import Results

MIRROR = SHARED / "upstream/mirror"
_GATEWAY_API = "https://github.com/kubernetes-sigs/gateway-api/releases/download/v1.6.1/standard-install.yaml"
# Helm has to make the CRDs that the library takes out of these charts.
_CRDS_ON = {"cert-manager": "crds.enabled=true", "external-secrets": "installCRDs=true"}


def bench_catalogue(results: Results, runs: int) -> None:
    if not MIRROR.exists():
        return
    gateway_api = "\n---\n".join(path.read_text() for path in sorted(SHARED.glob("upstream/gateway-api/*/**/*.yaml")))
    for _ in range(runs):
        with running(MIRROR) as sandbox:
            sandbox.mirror.add(_GATEWAY_API, gateway_api)
            workspace = library(sandbox, "catalogue")
            for step, arguments in (("apply", ["apply", "-auto-approve"]), ("plan", ["plan", "-detailed-exitcode"])):
                results.run(f"catalogue {step}", ["terraform", *arguments], workspace.environment, workspace.folder)
            state = (workspace.folder / "terraform.tfstate").read_bytes()
            results.samples["catalogue state"].append(len(state) / 1e6)
        with running() as sandbox:
            _with_helm(results, sandbox, json.loads(state), gateway_api)
    results.row("The catalogue: apply; helm install", "catalogue apply", "helm install")
    results.row("  plan with no change", "catalogue plan")
    results.row("  state", "catalogue state", unit="MB")


def _with_helm(results: Results, sandbox: Services, state: Any, gateway_api: str) -> None:
    """One after the other, with the values that the library gave."""
    workspace = sandbox.workspace()
    (workspace.folder / "gateway-api.yaml").write_text(gateway_api)
    commands = [["kubectl", "apply", "--server-side", "-f", "gateway-api.yaml"]]
    for release in (
        item["instances"][0]["attributes"] for item in state["resources"] if item["type"] == "helm_release"
    ):
        name, (chart,) = release["name"], MIRROR.rglob(Path(release["chart"]).name)
        command = ["helm", "install", name, str(chart), "-n", release["namespace"], "--create-namespace", "--wait"]
        for index, text in enumerate(release["values"]):
            (workspace.folder / f"{name}-{index}.yaml").write_text(text)
            command.append(f"--values={name}-{index}.yaml")
        commands.append([*command, *[f"--set={_CRDS_ON.get(name)}"] * (name in _CRDS_ON)])
    script = " && ".join(map(shlex.join, commands))
    results.run("helm install", ["sh", "-c", script], workspace.environment, workspace.folder)
