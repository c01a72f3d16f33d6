"""Input near the limits arrives whole, in forms whose cost grows with its size. The benchmark has the figures."""

import json
import re
import resource
import subprocess
import textwrap

import pytest

from kube_addons import Calico, ConfigError, HelmChart, Manifests, ManifestSource

from ..support import samples
from ..support.apps import manifests, set_variables, synth, unread_cluster, variable
from ..support.forms import BOMB
from ..support.marks import extra, extra_case

URL = "https://example.com/long.yaml"
LINES = "".join(f"echo line {number} costs ${{five}}\n" for number in range(20_000))


def capped_plan(workspace, status=0):
    """Under caps that a diff of 20,000 lines, or an alias bomb, would break."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (60, 60))

    command = ["terraform", "plan", "-no-color", "-out=plan"]
    result = subprocess.run(
        command, cwd=workspace.folder, env=workspace.environment, preexec_fn=cap, capture_output=True, text=True
    )
    assert result.returncode == status, result.stderr[:2000]
    return " ".join(f"{result.stdout} {result.stderr}".split())


@pytest.mark.parametrize("route", ["objects", extra_case("url"), extra_case("json url")])
@extra
def test_a_change_to_a_long_object_is_planned_without_a_diff_and_a_short_one_with(rig, route):
    def app(first_line):
        objects = [samples.config_map("long", script=first_line + LINES), samples.config_map("short", a=first_line)]
        rig.mirror.add(URL, samples.dump(objects) if route == "url" else "\n---\n".join(map(json.dumps, objects)))
        source = ManifestSource.objects(objects) if route == "objects" else ManifestSource.url(URL)
        return lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=source)

    rig.load(app("old")).apply()
    text = capped_plan(rig.load(app("new")))
    assert ("2 to change" in text, "a: new" in text, "echo line" in text) == (True, True, False)
    rig.workspace.run("apply", "plan")
    rig.assert_settled()
    assert rig.get("configmap", "long", "default")["data"] == {"script": "new" + LINES}


def test_a_long_object_hides_whatever_fields_it_has_and_its_secrets(offline_workspace):
    def app(stack, cluster):
        fields = {"script": LINES, "odd-name": variable(stack, "secret", sensitive=True)}
        widget = samples.thing("example.com/v1", "Widget", "w", **fields)
        Manifests(stack, "m", cluster=unread_cluster(stack), source=ManifestSource.objects([widget]))

    set_variables(offline_workspace, secret="marker")
    offline_workspace.load(synth(app))
    text = offline_workspace.plan().text
    assert ("Widget_example_com__w" in text, "echo line" in text, "marker" in text) == (True, False, False)


@extra
def test_a_change_to_long_helm_values_is_planned_without_a_diff(rig):
    def app(first_line):
        values = [{"script": first_line + LINES}, {"short": first_line}]
        chart, crds = HelmChart.local(samples.CHART), ManifestSource.objects(samples.calico_crds())
        return lambda stack, cluster: Calico(stack, "calico", cluster=cluster, chart=chart, crds=crds, values=values)

    rig.load(app("old")).apply()
    text = capped_plan(rig.load(app("new")))
    assert (" 0 to destroy" in text, "short: new" in text, "echo line" in text) == (True, True, False)
    rig.workspace.run("apply", "plan")
    values = json.loads(rig.sandbox.run("helm", "get", "values", "tigera-operator", "-n=tigera-operator", "-o=json"))
    assert values["script"] == "new" + LINES


def test_a_download_past_a_limit_is_refused_and_one_with_many_aliases_is_not(rig):
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
    cases = [
        BOMB,
        head + textwrap.indent(BOMB, "  "),
        f"{head}a: &a {'x' * 2**20}\nb: [{'*a,' * 1000}]",
        "- " * 1_000_000 + "a",
        f"{head}a: " + "[" * 1_000_000,
    ]
    for content in cases:
        rig.mirror.add(URL, content)
        with pytest.raises(ConfigError, match=f"{URL}.*limit"):
            synth(manifests(ManifestSource.url(URL)))

    prose = "  prose: |\n    pass &value now\n" + "    of type *Pointer, or none\n" * 5000
    aliases = "  a: &same text\n" + "".join(f"  a{number}: *same\n" for number in range(100))
    rig.mirror.add(URL, f"{head}data:\n{aliases}---\n{head.replace('name: a', 'name: b')}data:\n{prose}")
    rig.apply(manifests(ManifestSource.url(URL)))
    assert list(rig.get("configmap", "a", "default")["data"].values()) == ["text"] * 101
    assert rig.get("configmap", "b", "default")["data"]["prose"].count("*Pointer") == 5000


def test_a_long_text_has_no_more_pieces_than_a_tenth_of_it():
    """What Terraform or CDKTF would cut it at: lines, sigils, braces, and what looks like a number token."""

    def pieces(size):
        source = ManifestSource.objects([samples.config_map("c", a="${a} 5% 3e5 1ee2\n" * size, b="7" * size)])
        configuration = synth(lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=source))
        body = configuration["resource"]["kubectl_manifest"]["cluster__ConfigMap__c"]["yaml_body"]
        return len(re.findall(r"[\n$%}]|[-+.|\d]e[-+.|\deE]|\d{200}", body))

    assert pieces(10_000) == pieces(1000)
