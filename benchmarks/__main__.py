"""Runs the library and its baselines in turn, and prints medians, ratios and peak memory."""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kube_addons._addons.calico.upstream import DEFAULT_VERSION, crds_url
from kube_addons.sandbox import Workspace
from kube_addons.sandbox._services import Services, running
from kube_addons.sandbox._toolchain import ensure_toolchain

from . import baselines
from .growth import bench_diff, bench_input
from .measure import Results

FLUX_MODULE = baselines.SHARED / "reference/flux2.tf"
CALICO_MODULE = baselines.SHARED / "reference/tigera-operator.tf"
CALICO_CRDS = baselines.SHARED / f"upstream/calico/{DEFAULT_VERSION}/operator-crds.yaml"
URL = "ssh://git@github.com/acme/gitops.git"


def bench_synth(results: Results, runs: int) -> None:
    script = Path(__file__).with_name("synth_app.py")
    for _ in range(runs):
        for case in ("empty", "1", "1 plain", "10", "55", "100"):
            with tempfile.TemporaryDirectory() as folder:
                environment = {**os.environ, "CDKTF_OUTDIR": folder}
                results.run(f"synth {case}", [sys.executable, script, *case.split()], environment, Path(folder))
    for low, high in ((10, 55), (55, 100)):
        pairs = zip(results.samples[f"synth {low}"], results.samples[f"synth {high}"], strict=True)
        results.samples[f"slope {high}"] = [1000 * (more - fewer) / (high - low) for fewer, more in pairs]
    results.row("Synth of Flux and Calico; plain imports", "synth 1", "synth 1 plain", target=0.25)
    results.row("  peak memory", "synth 1 memory", unit="MB", target=400)
    results.row("Synth of 100 clusters; of one", "synth 100", "synth 1")
    results.row("  peak memory", "synth 100 memory", unit="MB", target=1000)
    results.row("  per cluster from 55 to 100; from 10 to 55", "slope 100", "slope 55", unit="ms")
    results.row("Floor: synth of an empty app", "synth empty")


def library(sandbox: Services, build: Callable[[Any, Any], object]) -> Workspace:
    from cdktf import App, TerraformStack

    from kube_addons import Cluster

    workspace = sandbox.workspace()
    with tempfile.TemporaryDirectory() as folder:
        app = App(outdir=folder, context={"kube-addons:mirror": sandbox.environment["KUBE_ADDONS_MIRROR"]})
        stack = TerraformStack(app, "bench")
        build(stack, Cluster.from_kubeconfig(stack, "cluster", path=sandbox.environment["KUBECONFIG"]))
        app.synth()
        workspace.load(json.loads(Path(folder, "stacks/bench/cdk.tf.json").read_text()))
    return workspace


def deploy(results: Results, name: str, workspace: Workspace, sandbox: Services) -> None:
    def terraform(step: str, *arguments: str) -> str:
        return results.run(
            f"{name} {step}", ["terraform", *arguments, "-no-color"], workspace.environment, workspace.folder
        )

    results.samples[f"{name} lines"].append(len(terraform("first plan", "plan").splitlines()))
    terraform("apply", "apply", "-auto-approve")
    terraform("plan", "plan", "-detailed-exitcode")
    results.samples[f"{name} state"].append((workspace.folder / "terraform.tfstate").stat().st_size / 1e6)
    empty_cluster(sandbox)


def floor(results: Results, name: str, sandbox: Services, manifest: str) -> None:
    workspace = sandbox.workspace()
    (workspace.folder / "all.yaml").write_text(manifest)
    results.run(name, ["kubectl", "apply", "--server-side", "-f", "all.yaml"], workspace.environment, workspace.folder)
    empty_cluster(sandbox)


def empty_cluster(sandbox: Services) -> None:
    sandbox.run("kubectl", "delete", "crds", "--all")
    sandbox.run("kubectl", "delete", "clusterroles,clusterrolebindings", "-l", "app.kubernetes.io/part-of=flux")
    sandbox.run("kubectl", "delete", "namespace", "flux-system", "tigera-operator", "--ignore-not-found")


def bench_flux(results: Results, runs: int) -> None:
    from kube_addons import Flux, FluxInstall, GitRepository

    def build(stack: Any, cluster: Any) -> None:
        install = FluxInstall(network_policy="isolated")
        Flux(stack, "flux", cluster=cluster, repository=GitRepository(url=URL), install=install, wait=False)

    with running() as sandbox:
        for _ in range(runs):
            floor(results, "flux floor", sandbox, sandbox.run("flux", "install", "--export"))
            deploy(results, "flux", library(sandbox, build), sandbox)
            if FLUX_MODULE.exists():
                hcl = baselines.without_rollout_waits(FLUX_MODULE.read_text())
                files = baselines.flux_module(sandbox, hcl, url=URL, path="production")
                module = baselines.load_module(sandbox, files, {"flux2": {"enabled": True, "provider": "none"}})
                deploy(results, "flux2.tf", module, sandbox)
    results.row("Flux: apply; flux2.tf", "flux apply", "flux2.tf apply", target=1)
    results.row("  plan with no change", "flux plan", "flux2.tf plan", target=1)
    results.row("  state", "flux state", "flux2.tf state", unit="MB")
    results.row("  first plan", "flux lines", "flux2.tf lines", unit="lines", target=0.25)
    results.row("Floor: kubectl apply of Flux", "flux floor")


def bench_calico(results: Results, runs: int) -> None:
    from kube_addons import Calico, HelmChart, ManifestSource

    def build(stack: Any, cluster: Any, crds: ManifestSource | None = None) -> None:
        chart = sandbox.new_folder("chart")
        (chart / "Chart.yaml").write_text("{apiVersion: v2, name: empty, version: 1.0.0}")
        calico = Calico(stack, "calico", cluster=cluster, chart=HelmChart.local(chart), crds=crds)
        # Neither side installs the release.
        calico.release.add_override("count", 0)

    if not CALICO_CRDS.exists():
        return
    with running() as sandbox:
        sandbox.mirror.add(crds_url(DEFAULT_VERSION), CALICO_CRDS.read_bytes())
        sandbox.mirror.add(
            crds_url(DEFAULT_VERSION).replace("operator-", ""), CALICO_CRDS.with_name("crds.yaml").read_bytes()
        )
        for _ in range(runs):
            floor(results, "calico floor", sandbox, CALICO_CRDS.read_text())
            deploy(results, "calico", library(sandbox, build), sandbox)
            local = library(sandbox, lambda stack, cluster: build(stack, cluster, ManifestSource.file(CALICO_CRDS)))
            deploy(results, "calico file", local, sandbox)
            if CALICO_MODULE.exists():
                files = baselines.calico_module(sandbox, CALICO_MODULE.read_text(), release=False)
                module = baselines.load_module(
                    sandbox, files, {"tigera-operator": {"enabled": True, "manage_crds": True}}
                )
                deploy(results, "tigera", module, sandbox)
    for name, label in (("calico", "Calico CRDs from a URL"), ("calico file", "Calico CRDs from a file")):
        results.row(f"{label}: apply; tigera-operator.tf", f"{name} apply", "tigera apply", target=0.3)
        results.row("  plan with no change", f"{name} plan", "tigera plan", target=0.5)
        results.row("  state", f"{name} state", "tigera state", unit="MB", target=0.5)
        results.row("  first plan", f"{name} lines", "tigera lines", unit="lines", target=0.25)
    results.row("Floor: kubectl apply of the CRDs", "calico floor")


def main() -> None:
    benches = {
        "synth": bench_synth,
        "input": bench_input,
        "flux": bench_flux,
        "calico": bench_calico,
        "diff": bench_diff,
    }
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", choices=benches, action="append")
    arguments = parser.parse_args()
    os.environ["PATH"] = f"{ensure_toolchain().bin}{os.pathsep}{os.environ['PATH']}"
    for name in ("KUBE_ADDONS_MIRROR", "GITHUB_OWNER", "GITHUB_ORGANIZATION"):
        os.environ.pop(name, None)
    results = Results()
    for name in arguments.only or benches:
        benches[name](results, arguments.runs)
    print(f"\nMedians of {arguments.runs} runs on {os.cpu_count()} cores, with peak memory\n{results}")
    for path in (FLUX_MODULE, CALICO_MODULE, CALICO_CRDS):
        if not path.exists():
            print(f"Left out: whatever needs {path.name}, which is not at {path}")


if __name__ == "__main__":
    main()
