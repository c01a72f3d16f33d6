"""How much Terraform one release takes: a stack with one cluster and one small chart."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from kube_addons.sandbox._rehearse.templates import split

from .deploys import APP
from .measure import Results


def bench_size(results: Results, runs: int) -> None:
    with tempfile.TemporaryDirectory() as project:
        subprocess.run(
            [sys.executable, APP, "release"], cwd=project, env={**os.environ, "CDKTF_OUTDIR": project}, check=True
        )
        stack = json.loads(Path(project, "stacks/bench/cdk.tf.json").read_text())
    results.samples["resources"].append(sum(map(len, stack["resource"].values())))
    code = (text for template in _strings(stack) for kind, text in split(template) if kind)
    results.samples["expressions"].append(sum(map(len, code)))
    results.row("One release: resources", "resources", unit="")
    results.row("  expressions", "expressions", unit="characters")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)
