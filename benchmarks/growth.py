"""What ten times the input costs."""

import json
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from kube_addons.sandbox import Workspace
from kube_addons.sandbox._services import Services, running
from kube_addons.sandbox._state_server import state_in_memory

from . import inputs
from .measure import Results

APP = Path(__file__).with_name("input_app.py")
URL = "https://example.com/input.yaml"


def bench_input(results: Results, runs: int) -> None:
    with running() as sandbox:
        for shape, (make, route) in inputs.SHAPES.items():
            for scale in (1, 10) * runs:
                case = _Case(results, sandbox, f"{shape} {scale}", route)
                case.synthesize(make(scale))
                case.terraform("first plan", "plan")
            _compare(results, shape, 10, "synth", "first plan")
        _lifecycle(results, sandbox, runs, "lines, remote state", inputs.storable_lines)
        # Quadratic, so ten times would take minutes.
        _lifecycle(results, sandbox, runs, "objects, local state", inputs.objects, factor=3, remote=False)


def bench_objects(results: Results, runs: int) -> None:
    with running() as sandbox:
        _lifecycle(results, sandbox, runs, "objects, remote state", inputs.objects)


def bench_diff(results: Results, runs: int) -> None:
    """Reads a plan that creates 1,000 objects, and one that changes the text of each."""
    with running() as sandbox:
        case = _Case(results, sandbox, "diff", "file")
        with state_in_memory(case.workspace):
            case.synthesize(inputs.objects(10))
            case.diff("created", runs)
            case.terraform("apply", "apply", "saved")
            case.synthesize(inputs.objects(10).replace("line 5 ", "line five "))
            case.diff("changed", runs)
    results.row("diff of a plan's JSON: 1,000 objects created", "diff created")
    results.row("  1,000 objects changed", "diff changed")


def _lifecycle(
    results: Results,
    sandbox: Services,
    runs: int,
    shape: str,
    make: Callable[[int], str],
    *,
    factor: int = 10,
    remote: bool = True,
) -> None:
    for scale in (1, factor) * runs:
        case = _Case(results, sandbox, f"{shape} {scale}", "file")
        with state_in_memory(case.workspace) if remote else nullcontext():
            case.synthesize(make(scale))
            case.terraform("apply", "apply", "-auto-approve")
            results.samples[f"{shape} {scale} state"].append(len(case.workspace.run("state pull").encode()) / 1e6)
            case.terraform("plan with no change", "plan", "-detailed-exitcode")
            case.synthesize(make(scale).replace("line 5 ", "added\n    line five "))
            case.terraform("plan of a change", "plan")
            case.terraform("destroy", "destroy", "-auto-approve")
    _compare(results, shape, factor, "apply", "plan with no change", "plan of a change", "destroy")
    results.row("  state", f"{shape} {factor} state", f"{shape} 1 state", unit="MB")


def _compare(results: Results, shape: str, factor: int, *steps: str) -> None:
    for step in steps:
        work = f"{factor} times the {shape}: {step}" if step == steps[0] else f"  {step}"
        results.row(work, f"{shape} {factor} {step}", f"{shape} 1 {step}")


class _Case:
    def __init__(self, results: Results, sandbox: Services, name: str, route: str) -> None:
        self._results, self._sandbox, self._name, self._route = results, sandbox, name, route
        self.workspace: Workspace = sandbox.workspace()

    def synthesize(self, text: str) -> None:
        folder = self.workspace.folder
        (folder / "input.yaml").write_text(text)
        self._sandbox.mirror.add(URL, text.encode())
        self._run("synth", sys.executable, APP, self._route, URL)
        stack = folder / "out/stacks/input"
        self.workspace.load(json.loads((stack / "cdk.tf.json").read_text()), assets=stack / "assets")

    def terraform(self, step: str, *arguments: str) -> None:
        self._run(step, "terraform", *arguments, "-no-color")

    def diff(self, step: str, runs: int) -> None:
        self.terraform(f"plan of {step}", "plan", "-out=saved")
        (self.workspace.folder / "saved.json").write_text(self.workspace.run("show", "-json", "saved"))
        for _ in range(runs):
            self._run(step, Path(sys.executable).with_name("kube-addons"), "diff", "saved.json")

    def _run(self, step: str, *command: str | Path) -> None:
        self._results.run(f"{self._name} {step}", command, self.workspace.environment, self.workspace.folder)
