"""Input near the limits arrives whole, in forms whose cost grows with its size. The benchmark has the figures."""

import json
import re
import resource
import subprocess

import pytest

from kube_addons import Calico, HelmChart, Manifests, ManifestSource

from ..support import samples
from ..support.apps import set_variables, synth, variable

URL = "https://example.com/long.yaml"
LINES = "".join(f"echo line {number} costs ${{five}}\n" for number in range(20_000))


def plan_in_two_gigabytes(workspace):
    """Comparing 20,000 lines with as many takes Terraform 7 GB."""
    result = subprocess.run(
        ["terraform", "plan", "-no-color"],
        cwd=workspace.folder,
        env=workspace.environment,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[:2000]
    return result.stdout


@pytest.mark.parametrize("route", ["objects", "url", "json url"])
def test_a_change_to_a_long_object_is_planned_without_a_diff_and_a_short_one_with(rig, route):
    def app(first_line):
        objects = [samples.config_map("long", script=first_line + LINES), samples.config_map("short", a=first_line)]
        rig.mirror.add(URL, samples.dump(objects) if route == "url" else "\n---\n".join(map(json.dumps, objects)))
        source = ManifestSource.objects(objects) if route == "objects" else ManifestSource.url(URL)
        return lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=source)

    rig.load(app("old")).apply()
    text = plan_in_two_gigabytes(rig.load(app("new")))
    assert ("2 to change" in text, "a: new" in text, "echo line" in text) == (True, True, False)
    rig.workspace.apply()
    rig.assert_settled()
    assert rig.get("configmap", "long", "default")["data"] == {"script": "new" + LINES}


def test_a_long_object_hides_whatever_fields_it_has_and_its_secrets(offline_workspace):
    def app(stack, cluster):
        fields = {"script": LINES, "odd-name": variable(stack, "secret", sensitive=True)}
        widget = samples.thing("example.com/v1", "Widget", "w", **fields)
        Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects([widget]))

    set_variables(offline_workspace, secret="marker")
    offline_workspace.load(synth(app))
    text = offline_workspace.plan().text
    assert ("Widget/w" in text, "echo line" in text, "marker" in text) == (True, False, False)


def test_a_change_to_long_helm_values_is_planned_without_a_diff(rig):
    def app(first_line):
        values = [{"script": first_line + LINES}, {"short": first_line}]
        chart, crds = HelmChart.local(samples.CHART), ManifestSource.objects(samples.calico_crds())
        return lambda stack, cluster: Calico(stack, "calico", cluster=cluster, chart=chart, crds=crds, values=values)

    rig.load(app("old")).apply()
    text = plan_in_two_gigabytes(rig.load(app("new")))
    assert ("1 to change" in text, "short: new" in text, "echo line" in text) == (True, True, False)
    rig.workspace.apply()
    rig.assert_settled()
    values = json.loads(rig.sandbox.run("helm", "get", "values", "tigera-operator", "-n=tigera-operator", "-o=json"))
    assert values["script"] == "new" + LINES


def test_a_long_text_has_no_more_pieces_than_a_tenth_of_it():
    """What Terraform or CDKTF would cut it at: lines, sigils, braces, and what looks like a number token."""

    def pieces(size):
        source = ManifestSource.objects([samples.config_map("c", a="${a} 5% 3e5 1ee2\n" * size, b="7" * size)])
        configuration = synth(lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=source))
        (body,) = configuration["locals"]["m_apply_objects"].values()
        return len(re.findall(r"[\n$%}]|[-+.|\d]e[-+.|\deE]|\d{200}", body))

    assert pieces(10_000) == pieces(1000)
