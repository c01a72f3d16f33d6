"""What `make demo` runs inside `kube-addons sandbox`: Argo CD's real controllers sync from a new repository."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

# The demo downloads nothing, so this chart stands in for Argo CD's own.
CHART = Path(__file__).absolute().with_name("tests") / "fixtures/argo-chart"
APP = """
import os

from cdktf import App, TerraformStack

from kube_addons import ArgoCd, Cluster, GitHubRepository, HelmChart, Manifests

app = App()
stack = TerraformStack(app, "demo")
cluster = Cluster.from_kubeconfig(stack, "cluster", context="sandbox")
ssh = {{"ssh_host": os.environ["GITHUB_SSH_HOST"], "known_hosts": os.environ["GITHUB_KNOWN_HOSTS"]}}
repository = GitHubRepository(owner="acme", name="gitops", create=True, **ssh)
chart = HelmChart.local({chart!r})
argo = ArgoCd(stack, "argo", cluster=cluster, chart=chart, repository=repository, wait_for_sync=True)
settings = {{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "settings"}}, "data": {{"size": "XL"}}}}
Manifests(stack, "shop", cluster=cluster, objects=[settings]{more})
app.synth()
"""
DEPLOY = "cdktf deploy --auto-approve --skip-provider-lock"


def run(command: str, *, quietly: bool = False) -> str:
    print(f"$ {command}", flush=True)
    result = subprocess.run(shlex.split(command), capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"It exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    print(end="" if quietly else result.stdout, flush=True)
    return result.stdout


def settings_uid() -> str:
    return str(json.loads(run("kubectl get configmap settings --output=json", quietly=True))["metadata"]["uid"])


def show() -> None:
    Path("cdktf.json").write_text('{"language": "python", "app": "python main.py"}')
    print("1. One deploy makes a repository and its key, installs Argo CD, and waits for the first sync.")
    Path("main.py").write_text(APP.format(chart=str(CHART), more=""))
    run(DEPLOY, quietly=True)
    run("kube-addons status cdktf.out --wait 2m")
    before = settings_uid()

    print("\n2. The add-on shop gets managed_by=argo, which hands it over to Git.")
    Path("main.py").write_text(APP.format(chart=str(CHART), more=", managed_by=argo"))
    run("kube-addons diff")
    run(f"{DEPLOY} --skip-synth", quietly=True)
    run("kube-addons status cdktf.out --wait 2m")
    print(f"Its ConfigMap has {'the same' if settings_uid() == before else 'ANOTHER'} UID.")

    print("\n3. Someone deletes that ConfigMap, and Argo CD puts it back.")
    run("kubectl delete configmap settings")
    run("kubectl wait configmap/settings --for=create --timeout=2m")


def main() -> None:
    if "GITHUB_SSH_HOST" not in os.environ or not os.environ.get("GITHUB_BASE_URL", "").startswith("http://127.0.0.1:"):
        sys.exit("This needs the sandbox. Run it with `make demo`.")
    with tempfile.TemporaryDirectory(prefix="kube-addons-demo-") as folder, chdir(folder):
        show()


if __name__ == "__main__":
    main()
