"""Each value that a typed option sets, against the real chart's values.yaml and schema."""

import json
import shutil
import subprocess

import pytest
import yaml

from kube_addons._helm.values import nested

from ..support import samples
from ..support.catalogue import CASES, declared

# They belong to sub-charts, whose own values the parent's file does not repeat.
OF_SUB_CHARTS = {(chart, key) for chart in ("grafana", "kube-state-metrics") for key in ("nodeSelector", "tolerations")}
# The chart shows this one in a comment.
COMMENTED = {("gateway", "listeners", "websecure", "certificateRefs")}
# The listeners are a map whose keys the user chooses, and the chart has one to go by.
LIKE_ANOTHER = {"websecure": "web"}


def unknown_paths(values, defaults, schema, path=()):
    """A default with nothing in it, or one that a template copies whole, takes any key."""
    for key, value in values.items():
        described = schema.get("properties", {}).get(key)
        known = LIKE_ANOTHER.get(key, key)
        if known not in defaults and described is None:
            yield (*path, key)
        elif isinstance(value, dict) and defaults.get(known) and key not in ("nodeSelector", "resources"):
            yield from unknown_paths(value, defaults[known], described or {}, (*path, key))


def inlined(node, root):
    if isinstance(node, dict) and str(node.get("$ref")).startswith("#/$defs/"):
        return inlined(root["$defs"][node["$ref"].removeprefix("#/$defs/")], root)
    return {key: inlined(item, root) for key, item in node.items()} if isinstance(node, dict) else node


def upstream(name):
    kind = CASES[name][0]
    return samples.shared(f"upstream/charts/{kind.CHART.name_at_synth()}-{kind.VERSION}")


def helm_complaint(toolchain, folder, chart, values):
    """Real Helm checks the values against the schema, in a chart with no templates."""
    for file in chart.glob("values*"):
        shutil.copy(file, folder)
    (folder / "Chart.yaml").write_text("{apiVersion: v2, name: real, version: 1.0.0}")
    command = [toolchain.bin / "helm", "template", folder, "--values=-"]
    environment = {"HOME": str(folder), "KUBECONFIG": str(folder / "none")}
    return subprocess.run(command, input=json.dumps(values), env=environment, capture_output=True, text=True).stderr


@pytest.mark.parametrize("name", CASES)
def test_the_real_chart_knows_every_value(name, toolchain, tmp_path):
    chart, (values, _) = upstream(name), declared(name)
    defaults = yaml.load((chart / "values.yaml").read_text(), yaml.CSafeLoader)
    schema = json.loads(file.read_text()) if (file := chart / "values.schema.json").exists() else {}
    switch = CASES[name][0].CRD_SWITCH
    values |= nested({switch: False}) if switch else {}
    assert set(unknown_paths(values, defaults, inlined(schema, schema))) - OF_SUB_CHARTS - COMMENTED == set()
    assert helm_complaint(toolchain, tmp_path, chart, values) == ""


def test_a_misspelled_or_mistyped_value_would_be_found(toolchain, tmp_path):
    assert list(unknown_paths({"image": {"registy": "a"}}, {"image": {"registry": ""}}, {})) == [("image", "registy")]
    assert "replicaCount" in helm_complaint(toolchain, tmp_path, upstream("cert-manager"), {"replicaCount": "two"})
