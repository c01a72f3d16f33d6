"""Wall time and peak memory of a command, and the table of results."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from kube_addons._table import table

_PAGE_MB = os.sysconf("SC_PAGE_SIZE") / 1e6


def _resident_mb(pid: int) -> float:
    """Of a process and all below it: Node for a synth, the providers for Terraform."""
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * _PAGE_MB
        children = [
            child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
        ]
        return own + sum(_resident_mb(int(child)) for child in children)
    return 0


class Results:
    def __init__(self) -> None:
        self.samples: dict[str, list[float]] = defaultdict(list)
        self._rows = [["WORK", "LIBRARY", "BASELINE", "RATIO"]]

    def run(self, name: str, command: Sequence[str | Path], environment: Mapping[str, str], cwd: Path) -> str:
        peak, done = 0.0, threading.Event()

        def sample() -> None:
            nonlocal peak
            while not done.wait(0.05):
                peak = max(peak, _resident_mb(process.pid))

        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            process = subprocess.Popen(command, env=environment, cwd=cwd, stdout=log, stderr=log)
            sampler = threading.Thread(target=sample, daemon=True)
            sampler.start()
            status = process.wait()
            seconds = time.perf_counter() - start
            done.set()
            sampler.join()
            log.seek(0)
            output = log.read()
        if status:
            sys.exit(f"{name} exited with {status}:\n{output[-3000:]}")
        print(f"{name}: {seconds:.1f} s, {peak:.0f} MB", file=sys.stderr, flush=True)
        self.samples[name].append(seconds)
        self.samples[f"{name} memory"].append(peak)
        return output

    def median(self, name: str) -> float | None:
        return statistics.median(self.samples[name]) if self.samples[name] else None

    def row(self, work: str, name: str, baseline: str = "", *, unit: str = "s") -> None:
        ours, theirs = self.median(name), self.median(baseline)
        if ours is None:
            return
        missing = "left out" if baseline else ""
        compared = [self._show(baseline, unit), f"{ours / theirs:.2f}x"] if theirs else [missing, ""]
        self._rows.append([work, self._show(name, unit), *compared])

    def _show(self, name: str, unit: str) -> str:
        value, memory = self.median(name) or 0, self.median(f"{name} memory")
        return f"{value:,.{0 if value >= 100 or not unit else 1}f} {unit}" + (f" ({memory:,.0f} MB)" if memory else "")

    def __str__(self) -> str:
        return "\n".join(table(self._rows))
