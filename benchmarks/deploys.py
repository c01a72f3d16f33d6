"""Deploys to an empty cluster, with the library or with a baseline."""

import json
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

from kube_addons._addons.calico.upstream import DEFAULT_VERSION, crds_url
from kube_addons.sandbox import Workspace
from kube_addons.sandbox._services import Services
from kube_addons.sandbox._state_server import state_in_memory

from .baselines import SHARED
from .measure import Results

APP = Path(__file__).with_name("deploy_app.py")
CALICO_CRDS = SHARED / f"upstream/calico/{DEFAULT_VERSION}/operator-crds.yaml"


def serve_calico(sandbox: Services) -> None:
    url = crds_url(DEFAULT_VERSION)
    sandbox.mirror.add(url, CALICO_CRDS.read_bytes())
    sandbox.mirror.add(url.replace("operator-", ""), CALICO_CRDS.with_name("crds.yaml").read_bytes())


def library(sandbox: Services, case: str, *, manifest: str = "") -> Workspace:
    """A workspace with one case of ``deploy_app.py``."""
    workspace, project = sandbox.workspace(), sandbox.new_folder("app")
    app = [sys.executable, str(APP), case]

    (project / "input.yaml").write_text(manifest)
    subprocess.run(app, cwd=project, env=workspace.environment, check=True)
    stack = project / "cdktf.out/stacks/bench"
    workspace.load(json.loads((stack / "cdk.tf.json").read_text()), assets=stack / "assets")
    return workspace


def deploy(results: Results, name: str, workspace: Workspace, sandbox: Services, *, remote: bool = False) -> None:
    def terraform(step: str, *arguments: str) -> str:
        return results.run(
            f"{name} {step}", ["terraform", *arguments, "-no-color"], workspace.environment, workspace.folder
        )

    with state_in_memory(workspace) if remote else nullcontext():
        if remote:
            workspace.run("init", "-lockfile=readonly")
        results.samples[f"{name} lines"].append(len(terraform("first plan", "plan").splitlines()))
        terraform("apply", "apply", "-auto-approve")
        terraform("plan", "plan", "-detailed-exitcode")
        results.samples[f"{name} state"].append(len(workspace.run("state pull").encode()) / 1e6)
    _empty_cluster(sandbox)


def with_kubectl(results: Results, name: str, sandbox: Services, manifest: str) -> None:
    workspace = sandbox.workspace()
    (workspace.folder / "all.yaml").write_text(manifest)
    for step, command in (("apply", "apply"), ("plan", "diff")):
        arguments = ["kubectl", command, "--server-side", "-f", "all.yaml"]
        results.run(f"{name} {step}", arguments, workspace.environment, workspace.folder)
    _empty_cluster(sandbox)


def _empty_cluster(sandbox: Services) -> None:
    sandbox.run("kubectl", "delete", "crds", "--all")
    sandbox.run("kubectl", "delete", "clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/part-of=flux")
    # These inventories would stop the next state from taking the same objects.
    sandbox.run("kubectl", "delete", "configmaps", "--all", "--namespace=default")
    namespaces = ("flux-system", "tigera-operator", "monitoring", "small")
    sandbox.run("kubectl", "delete", "namespace", *namespaces, "--ignore-not-found")
