"""What `make demo` runs inside `kube-addons sandbox`: deploy main.py's flux stack, check it, and look at an upgrade."""

import base64
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

PROJECT = Path(__file__).parent
OLDER = 'FluxInstall(version="v2.8.3")'


def run(*command: str | Path, cwd: Path, **environment: str) -> str:
    result = subprocess.run(command, cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True)
    if result.returncode:
        sys.exit(f"{shlex.join(map(str, command))} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def flux_app() -> str:
    """main.py without its other stacks, whose files a synth would have to download."""
    return (PROJECT / "main.py").read_text().partition('stack, cluster = new_stack("calico")')[0] + "app.synth()\n"


def deploy(folder: Path) -> None:
    shutil.copy(PROJECT / "cdktf.json", folder)
    app = flux_app().replace("Flux, GitHub", "Flux, FluxInstall, GitHub")
    (folder / "main.py").write_text(app.replace("repository=repository", f"repository=repository, install={OLDER}"))
    print("[1/4] cdktf synth", flush=True)
    run("cdktf", "synth", cwd=folder)
    print("[2/4] cdktf deploy flux", flush=True)
    run("cdktf", "deploy", "flux", "--auto-approve", "--skip-synth", "--skip-provider-lock", cwd=folder)


def clone(folder: Path) -> tuple[str, Path]:
    """Clone with nothing but what is in the cluster."""
    get = ("kubectl", "get", "--namespace=flux-system", "--output=json")
    url = json.loads(run(*get, "gitrepository", "flux-system", cwd=folder))["spec"]["url"]
    for name, value in json.loads(run(*get, "secret", "flux-system", cwd=folder))["data"].items():
        (folder / name).touch(mode=0o600)
        (folder / name).write_bytes(base64.b64decode(value))
    options = f"-o IdentitiesOnly=yes -o StrictHostKeyChecking=yes -o UserKnownHostsFile={folder}/known_hosts"
    run(
        "git",
        "clone",
        url,
        "clone",
        cwd=folder,
        GIT_SSH_COMMAND=f"ssh -F none -i {folder}/identity {options}",
    )
    return url, folder / "clone"


def look_ahead(folder: Path) -> None:
    """The app goes back to the default version of Flux, which is a later one."""
    print("\n$ kube-addons status --stack flux --wait 1m", flush=True)
    print(run("kube-addons", "status", "cdktf.out", "--stack=flux", "--wait=1m", cwd=folder), end="")
    (folder / "main.py").write_text(flux_app())
    print("\n$ kube-addons diff --stack flux    # after a change of Flux's version", flush=True)
    print(run("kube-addons", "diff", "--stack=flux", cwd=folder), end="")


def main() -> None:
    if "GITHUB_SSH_HOST" not in os.environ or not os.environ.get("GITHUB_BASE_URL", "").startswith("http://127.0.0.1:"):
        sys.exit("This deploys to whatever cluster is current. Run it with `make demo`.")
    with tempfile.TemporaryDirectory(prefix="kube-addons-demo-") as name:
        folder = Path(name)
        deploy(folder)
        print("[3/4] git clone, with the key from the cluster's Secret", flush=True)
        url, checkout = clone(folder)
        built = folder / "built.yaml"
        built.write_text(run("kustomize", "build", "clusters/production/flux-system", cwd=checkout))
        in_git = run("kubectl", "get", "--filename", built, "--output=name", cwd=folder).split()
        run("kubectl", "diff", "--server-side", "--force-conflicts", "--filename", built, cwd=folder)
        print("[4/4] terraform plan", flush=True)
        run("terraform", "plan", "-detailed-exitcode", cwd=folder / "cdktf.out/stacks/flux")
        state = json.loads((folder / "terraform.flux.tfstate").read_text())
        manifests = [resource for resource in state["resources"] if resource["type"] == "kubectl_manifest"]
        # Several resources may name one object.
        objects = {item["attributes"]["uid"]: item["attributes"] for each in manifests for item in each["instances"]}
        kinds = Counter(attributes["kind"] for attributes in objects.values())
        commits = run("git", "log", "--reverse", "--format=%h %s", cwd=checkout).splitlines()
        print(f"\nObjects applied: {kinds.total()}")
        print(*(f"  {count:2} {kind}" for kind, count in kinds.most_common()), sep="\n")
        print(f"Commits made: {len(commits)}")
        print(*(f"  {commit}" for commit in commits), sep="\n")
        print(f"Clone: {url}\n  its {len(in_git)} objects match the cluster")
        print("Second plan: no changes")
        look_ahead(folder)


if __name__ == "__main__":
    main()
