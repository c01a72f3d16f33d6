"""examples/fleet.py through the real cdktf CLI, with an API server for each cluster."""

import json
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kube_addons.sandbox._http import Response

from ..support import samples
from ..support.apps import PROJECT
from ..support.marks import extra, extra_case


def merged_kubeconfig(path, names, clusters):
    merged = {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []}
    for name, cluster in zip(names, clusters, strict=True):
        single = json.loads(cluster.kubeconfig.read_text().replace('"sandbox"', f'"{name}"'))
        for key in ("clusters", "users", "contexts"):
            merged[key] += single[key]
    path.write_text(json.dumps(merged))
    return str(path)


@pytest.mark.long
@pytest.mark.parametrize("others", [["staging"], extra_case(["staging", "prod-eu"])], ids=len)
@extra
def test_clusters_deploy_in_parallel_past_one_failure_and_a_locked_state(services, tmp_path, others):
    names = [*others, "prod-us"]
    samples.serve_tiny_flux(services.mirror)
    github = services.git
    repository = github.create("fleet")
    kubeconfig = merged_kubeconfig(
        tmp_path / "kubeconfig", names, [services.cluster, *(services.add_cluster() for _ in others)]
    )
    environment = {**services.sealed_environment(), "KUBECONFIG": kubeconfig, "KUBE_CONFIG_PATH": kubeconfig}
    shutil.copy(PROJECT / "examples/fleet.py", tmp_path / "main.py")
    shutil.copy(PROJECT / "cdktf.json", tmp_path)

    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, stdin=subprocess.DEVNULL
        )

    def deploy(*stacks):
        return run("cdktf", "deploy", *stacks, "--parallelism", "3", "--auto-approve", "--skip-provider-lock")

    def plan_status(name):
        return run("terraform", f"-chdir=cdktf.out/stacks/{name}", "plan", "-detailed-exitcode").returncode

    def committed():
        paths = repository.line("ls-tree", "-r", "--name-only", "main", "clusters").split()
        return sorted(path.split("/")[1] for path in paths if path.endswith(".yaml"))

    together = threading.Barrier(len(names), timeout=300)

    def all_commit_at_once_and_one_fails(request):
        if request.method == "PUT" and request.path.endswith("gotk-components.yaml"):
            together.wait()
            return Response(500, {"message": "Server Error"}) if "prod-us" in request.path else None

    github.intercept = all_commit_at_once_and_one_fails
    result = deploy(*names)
    assert result.returncode == 1, result.stdout
    assert "Server Error" in result.stdout + result.stderr
    assert [plan_status(name) for name in names] == [*[0] * len(others), 2], result.stdout[-3000:]
    assert committed() == sorted(others * 3)

    reached, release = threading.Event(), threading.Event()

    def hold(request):
        if request.method == "PUT":
            reached.set()
            release.wait(300)

    github.intercept = hold
    apply = "terraform", "-chdir=cdktf.out/stacks/prod-us", "apply", "-auto-approve"
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, *apply)
        assert reached.wait(300)
        second = run(*apply)
        release.set()
    assert (second.returncode, "Error acquiring the state lock" in second.stderr) == (1, True)
    assert (first.result().returncode, plan_status("prod-us")) == (0, 0)
    assert committed() == sorted(names * 3)
    assert len(repository.deploy_keys) == len(names)
    assert list(tmp_path.glob("*.tfstate")) == []
    for name in names:
        paths = run(
            "kubectl", f"--context={name}", "get", "kustomizations", "-A", "-o", "jsonpath={.items[*].spec.path}"
        )
        assert paths.stdout == f"./clusters/{name}"
        assert (
            run(
                "kubectl", f"--context={name}", "get", "secret", f"tfstate-default-{name}", "-n", "kube-system"
            ).returncode
            == 0
        )
