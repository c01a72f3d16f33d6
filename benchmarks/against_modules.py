"""The library beside the HCL modules."""

from kube_addons.sandbox._services import running

from . import baselines
from .deploys import CALICO_CRDS, deploy, library, serve_calico
from .measure import Results

FLUX_MODULE = baselines.SHARED / "reference/flux2.tf"
CALICO_MODULE = baselines.SHARED / "reference/tigera-operator.tf"


def bench_flux(results: Results, runs: int) -> None:
    with running() as sandbox:
        for _ in range(runs):
            deploy(results, "flux", library(sandbox, "flux"), sandbox)
            if FLUX_MODULE.exists():
                hcl = baselines.without_rollout_waits(FLUX_MODULE.read_text())
                files = baselines.flux_module(sandbox, hcl, url="ssh://git@github.com/acme/gitops.git", path="bench")
                module = baselines.load_module(sandbox, files, {"flux2": {"enabled": True, "provider": "none"}})
                deploy(results, "flux2.tf", module, sandbox)
    _compare(results, "Flux", "flux", "flux2.tf")


def bench_calico(results: Results, runs: int) -> None:
    if not CALICO_CRDS.exists():
        return
    with running() as sandbox:
        serve_calico(sandbox)
        for _ in range(runs):
            deploy(results, "calico", library(sandbox, "calico"), sandbox)
            if CALICO_MODULE.exists():
                files = baselines.calico_module(sandbox, CALICO_MODULE.read_text(), release=False)
                arguments = {"tigera-operator": {"enabled": True, "manage_crds": True}}
                deploy(results, "tigera-operator.tf", baselines.load_module(sandbox, files, arguments), sandbox)
    _compare(results, "Calico's CRDs", "calico", "tigera-operator.tf")


def _compare(results: Results, label: str, name: str, module: str) -> None:
    results.row(f"{label}: apply; {module}", f"{name} apply", f"{module} apply")
    results.row("  plan with no change", f"{name} plan", f"{module} plan")
    results.row("  state", f"{name} state", f"{module} state", unit="MB")
    results.row("  first plan", f"{name} lines", f"{module} lines", unit="lines")
