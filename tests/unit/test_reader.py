"""Reading manifests and Helm values."""

import json
import re
import resource
import subprocess
import sys

import pytest
import yaml

from kube_addons import ConfigError, ManifestSource
from kube_addons._charts.values import as_yaml, read_layers
from kube_addons._commands.migrate.variables import read_variables
from kube_addons._objects.files.chart_metadata import ChartMetadata, read_metadata
from kube_addons._objects.yaml.reader import MAX_BYTES, read_documents

from ..support import samples
from ..support.forms import BOMB, CLEAN, EXPECTED, FIRST, FORMS, SECOND


def read(tmp_path, content, name="objects.yaml"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return ManifestSource.file(tmp_path / name).read()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_objects_of_the_clean_file(tmp_path, form):
    assert read(tmp_path, FORMS[form]) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_manifests_variables_and_charts_are_read_in_every_unicode_encoding(tmp_path, encoding, mark):
    assert read(tmp_path, (mark + CLEAN).encode(encoding)) == EXPECTED
    files = {"a.tfvars": 'a = "é"\r\n', "a.tfvars.json": '{"a": "é"}', "Chart.yaml": "name: é\nversion: 1.2.3"}
    for name, text in files.items():
        (tmp_path / name).write_bytes((mark + text).encode(encoding))
    assert read_variables(tmp_path / "a.tfvars") == read_variables(tmp_path / "a.tfvars.json") == {"a": "é"}
    assert read_metadata(tmp_path) == ChartMetadata(name="é", version="1.2.3")


def test_a_chart_is_read_from_an_archive_and_a_broken_one_is_left_to_helm(tmp_path):
    archive = samples.chart_archive("v1.2.3")
    for name, content in {"whole.tgz": archive, "cut.tgz": archive[:30], "text.tgz": b"text"}.items():
        (tmp_path / name).write_bytes(content)
    assert read_metadata(tmp_path / "whole.tgz") == ChartMetadata("v2", "tigera-operator", "v1.2.3")
    assert {read_metadata(tmp_path / name) for name in ("cut.tgz", "text.tgz", "absent", ".")} == {ChartMetadata()}


def test_a_folder_is_read_at_any_depth_less_hidden_and_other_files(tmp_path):
    for name, content in {
        "a.YML": FIRST,
        "deep/b.json": json.dumps(EXPECTED[1]),
        ".git/c.yaml": "x",
        "notes.md": "x",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert ManifestSource.file(tmp_path).read() == EXPECTED


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("0400", 256), ("089", 89), ("on", True), ("no", False), ("y", True), ("1e3", 1000), ("1.10", 1.1),
        ("=", "="),
        ("2024-01-02", "2024-01-02"), ("12:30", "12:30"), ("9223372036854775807", 2**63 - 1), ("'on'", "on"),
        ("1_0", 10),
    ],
)  # fmt: skip
def test_a_plain_scalar_is_read_as_kubectl_reads_it(source, value):
    (document,) = read_documents(f"a: {source}", "text")
    assert (document.value["a"], type(document.value["a"])) == (value, type(value))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{CLEAN}---\n{FIRST}", r"objects.yaml:20: core/ConfigMap/first is already defined at .*objects.yaml:1;"),
        (
            FIRST + "---\n" + FIRST.replace("first", "first\n  namespace: default"),
            r"objects.yaml:12: .* already defined",
        ),
        (f"{FIRST}---\napiVersion: v1\nmetadata: {{name: a}}", "objects.yaml:12: the object has no kind"),
        ("apiVersion: v1\nkind: Pod\nmetadata: {generateName: a}", "objects.yaml:1: the object has no metadata.name"),
        (
            "apiVersion: v1\nkind: Pod\nmetadata: {name: 2024}",
            "objects.yaml:1: metadata.name reads as a int; put it in quotes",
        ),
        (FIRST + SECOND, "objects.yaml:11: the key 'apiVersion' appears twice"),
        ('{"kind": "A",\n"kind": "B"}', "objects.yaml:2: the key 'kind' appears twice"),
        (FIRST.replace("  name", "\tname"), "objects.yaml:4: broken YAML.*indent with spaces"),
        (f"```yaml\n{FIRST}```", "objects.yaml:1: broken YAML.*remove the Markdown fence"),
        (FIRST.replace(": v1", ":\xa0v1"), "objects.yaml:1: a no-break space"),
        (SECOND.replace("a: same\n  b: same", "a:\xa0same"), "objects.yaml:6: a no-break space"),
        (json.dumps(EXPECTED[0], indent=1)[:-9], r"objects.yaml:\d+: broken YAML"),
        ("a: {{ .Values.name }}", "objects.yaml:1: .* a template that was never rendered"),
        ("a: !Ref name", "objects.yaml:1: Kubernetes has no YAML tags"),
        ("a: .inf", "objects.yaml:1: Kubernetes has no infinity"),
        ("a: &loop [*loop]", "objects.yaml:1: an alias has no finished anchor"),
        ("a: 1\nb: \x07", "objects.yaml:2: YAML allows no control characters"),
        ("<html>Sign in</html>", "objects.yaml:1: this is a str, not a Kubernetes object"),
        ("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization", "input for kustomize"),
        ("# nothing\n", "objects.yaml holds no Kubernetes object"),
        (CLEAN.encode("cp1252"), "objects.yaml:7: this is not UTF-8"),
        (b"\xef\xbb\xbf" + CLEAN.encode("cp1252"), "objects.yaml:7: this is not UTF-8"),
        (CLEAN.encode("utf-16")[:-1], r"objects.yaml:\d+: this is not UTF-16"),
        (b"a: 1\nb: \0", "objects.yaml:2: YAML allows no control characters"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, content, message):
    with pytest.raises(ConfigError, match=message):
        read(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"absent\.yaml cannot be read: No such file"):
        ManifestSource.file(tmp_path / "absent.yaml").read()


@pytest.mark.parametrize("line", ["a: 'marker", "a: marker: b", "a: *marker", "a: !marker x", "a: [marker", "marker"])
def test_an_error_quotes_no_value(tmp_path, line):
    with pytest.raises(ConfigError) as caught:
        read(tmp_path, line)
    assert "marker" not in str(caught.value).replace(str(tmp_path), "")


PAST_A_LIMIT = {
    "alias bomb": (lambda: BOMB, "1,000,000 values"),
    "wide aliases": (lambda: f"a: &a {'x' * 2**20}\nb: [{'*a,' * 1000}]", "64 MB"),
    "deep flow": (lambda: "a: " + "[" * 1_000_000, "100 levels"),
    "deep json": (lambda: '{"a":' * 1_000_000, "100 levels"),
    "deep block": (lambda: "- " * 1_000_000, "100 levels"),
    "deep aliases": (
        lambda: "a0: &a0 []\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 200)),
        "100 levels",
    ),
    "large": (lambda: "#" * (MAX_BYTES + 1), "64 MB"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_limits_hold_under_a_cap_on_memory_and_cpu(tmp_path, case):
    content, limit = PAST_A_LIMIT[case]
    (tmp_path / "big.yaml").write_text(content())

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (400 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    script = "from kube_addons._objects.source import *; ManifestSource.file('big.yaml').read()"
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, preexec_fn=cap, capture_output=True, text=True
    )
    assert re.search(rf"ConfigError: big.yaml.* past the limit of .*{limit}", result.stderr)


@pytest.mark.parametrize("form", ["{a: %s}", '{"a": %s}'])
def test_one_hundred_levels_are_allowed_and_no_more(form):
    assert len(read_documents(form % ("[" * 99 + "]" * 99), "text")) == 1
    with pytest.raises(ConfigError, match="100 levels"):
        read_documents(form % ("[" * 100 + "]" * 100), "text")


def test_helm_values_are_read_in_every_form(tmp_path):
    (tmp_path / "values.yaml").write_bytes("tag: '1.10'\r\nmode: 0400\r\n".encode("utf-16"))
    layers = read_layers([tmp_path / "values.yaml", "\ufeff---\n# none\n", '{"on": null}', {"no": "no"}])
    assert [yaml.safe_load(as_yaml(layer, hold=None).to_json()) for layer in layers] == [
        {"tag": "1.10", "mode": 256},
        {"on": None},
        {"no": "no"},
    ]
    with pytest.raises(ConfigError, match=r"values:1: .* pass a pathlib\.Path"):
        read_layers("values.yaml")
