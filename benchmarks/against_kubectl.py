"""The library beside ``kubectl apply --server-side`` and ``kubectl diff --server-side``."""

from kube_addons.sandbox._services import running

from . import inputs
from .deploys import CALICO_CRDS, deploy, library, serve_calico, with_kubectl
from .measure import Results


def bench_kubectl(results: Results, runs: int) -> None:
    with running() as sandbox:
        cases = [
            ("Flux", "flux", sandbox.run("flux", "install", "--export")),
            ("100 small objects, no waits", "small", inputs.small_objects()),
            ("130 objects with 4 MB of CRDs", "file", inputs.monitoring()),
        ]
        if CALICO_CRDS.exists():
            serve_calico(sandbox)
            cases.insert(0, ("Calico's CRDs", "calico", CALICO_CRDS.read_text()))
        for label, case, manifest in cases:
            for _ in range(runs):
                with_kubectl(results, f"kubectl {case}", sandbox, manifest)
                for state in ("local", "remote"):
                    workspace = library(sandbox, case, manifest=manifest)
                    deploy(results, f"{case} {state}", workspace, sandbox, remote=state == "remote")
            results.row(f"{label}: apply; kubectl", f"{case} local apply", f"kubectl {case} apply")
            results.row("  with remote state", f"{case} remote apply", f"kubectl {case} apply")
            results.row("  plan with no change", f"{case} local plan", f"kubectl {case} plan")
            results.row("  state", f"{case} local state", unit="MB")
