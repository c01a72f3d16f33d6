"""What a synth costs, for one cluster and for a fleet."""

import os
import sys
import tempfile
from pathlib import Path

from .measure import Results

APP = Path(__file__).with_name("synth_app.py")


def bench_synth(results: Results, runs: int) -> None:
    for case in ("empty", "1", "1 plain") * runs:
        _synthesize(results, case)
    results.row("Synth of Flux and Calico; plain imports", "synth 1", "synth 1 plain")
    results.row("Synth of an empty app", "synth empty")


def bench_fleet(results: Results, runs: int) -> None:
    for clusters in (100, 1000) * runs:
        _synthesize(results, str(clusters))
        results.samples[f"each of {clusters}"].append(1000 * results.samples[f"synth {clusters}"][-1] / clusters)
    results.row("Synth of 1,000 clusters; of 100", "synth 1000", "synth 100")
    results.row("  each cluster", "each of 1000", "each of 100", unit="ms")


def _synthesize(results: Results, case: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "CDKTF_OUTDIR": folder}
        results.run(f"synth {case}", [sys.executable, APP, *case.split()], environment, Path(folder))
