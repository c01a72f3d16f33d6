"""Has real Terraform evaluate expressions. It needs no provider."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

from kube_addons_providers.values import to_json

# The tests keep every core busy, so a Go program gains nothing from more threads or frequent garbage collection.
LEAN_GO = {"GOGC": "400", "GOMAXPROCS": "1"}
# Each command starts every provider several times. Their key exchange and their trace logs take a third of a short one.
FASTER = {"TF_DISABLE_PLUGIN_TLS": "1", "TF_LOG_SDK": "off", **LEAN_GO}


def evaluate(values):
    """``values`` is a dict or list, with expressions and templates at any depth."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.tf.json").write_text(json.dumps({"output": {"it": {"value": to_json(values)}}}))
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "CHECKPOINT_DISABLE": "1"}
        command = ["terraform", "apply", "-auto-approve", "-no-color"]
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return json.loads(Path(folder, "terraform.tfstate").read_text())["outputs"]["it"]["value"]


def assert_gives(step, cases):
    """``cases`` maps each input of the step to what it must give."""
    assert dict(zip(cases, evaluate([step(given) for given in cases]), strict=True)) == cases
