"""Helm values on their way into a stack, and secrets on their way out of a diff."""

import base64
import json
import re
from functools import reduce

import pytest

from kube_addons import Cluster, ConfigError, HelmChart, HelmOptions
from kube_addons._charts.values import with_tokens_apart
from kube_addons._commands.live.secrets import Secrets
from kube_addons._options.mappings import merged

from ..support import charts
from ..support.apps import synth, warnings_of

DEFAULTS = {"server": {"tls": {}, "annotations": {}}, "grafana.ini": {}, "params": {"server.insecure": False}}


def app(folder, **options):
    return charts.Chart().app(chart=HelmChart.local(folder), version=None, **options)


def test_a_key_that_is_written_as_for_set_gets_a_warning_and_a_real_dotted_key_none(tmp_path):
    charts.write(tmp_path, "shop", {"values.yaml": DEFAULTS})
    real = {"grafana.ini": {"auth.basic": 1}, "params": {"server.basehref": "/"}}
    server = {"tls.enabled": True, "annotations": {"example.com": "a", "example.com/b": "c"}}
    first, second = warnings_of(app(tmp_path, values={"server.replicas": 2, "server": server, **real}))
    assert first.endswith('You may mean {"server": {"replicas": ...}}.')
    assert second.endswith('You may mean {"server": {"tls": {"enabled": ...}}}.')


def test_each_value_with_a_token_gets_a_layer_of_its_own_and_they_merge_as_written():
    token = "${TfToken[TOKEN.1]}"
    values = {"a": {"plain": 1, "secret": token, "none": None}, "list": [1, token], "empty": {}, token: {"b": 2}}
    plain, *others = with_tokens_apart(values)
    assert (plain, len(others)) == ({"a": {"plain": 1, "none": None}, "empty": {}}, 3)
    assert reduce(merged, others, plain) == values


def test_what_helm_prints_for_a_release_with_no_values_is_no_layer(tmp_path):
    charts.write(tmp_path, "shop", {})
    assert synth(app(tmp_path, values="null\n")) == synth(app(tmp_path))


@pytest.mark.parametrize("repository", ["file://../missing", "file://."])
def test_a_dependency_on_disk_must_be_another_chart(tmp_path, repository):
    charts.write(tmp_path, "shop", {}, dependencies=[{"name": "part", "repository": repository}])
    with pytest.raises(ConfigError, match="is no chart's folder, or depends on itself"):
        synth(app(tmp_path, helm=HelmOptions(dependency_update=True)))


@pytest.mark.parametrize(
    "text",
    [
        "p@ss word",
        "a: P@SS WORD",
        "db://p%40ss%20word@host",
        base64.b64encode(b"user:p@ss word").decode(),
        "  line two",
        "live-token",
        1234,
    ],
)
def test_a_secret_is_found_in_what_a_template_makes_of_it(text):
    live = {"token": "live-token", "image": {"tag": "v1.2"}, "replicas": 3, "name": "plain", "pin": 1234}
    secrets = Secrets([{"password": "p@ss word", "key": "line one\nline two"}], [{"name": "plain"}], [live])
    assert (secrets.is_in(text), secrets.is_in(["app:v1.2", 3, "plain", True])) == (True, False)


def test_a_printed_command_names_the_context_of_its_cluster():
    def build(stack, _):
        charts.Chart().app()(stack, Cluster.from_kubeconfig(stack, "named", context="prod"))

    text = json.dumps(synth(build))
    assert (
        "helm --kube-context=" in text,
        re.findall(r'"(?:helm rollback|kubectl delete|kubectl annotate) ', text),
    ) == (True, [])
