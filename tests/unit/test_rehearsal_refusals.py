"""What `rehearse` refuses before it starts anything."""

import json

import pytest

from kube_addons._terraform.templates import template
from kube_addons.sandbox import rehearse
from kube_addons.sandbox._services import Services

from ..support.legacy import kube_addons


def resource(kind, mode="resource", **body):
    return {mode: {kind: {"it": body}}}


@pytest.fixture(autouse=True)
def no_sandbox_may_start(monkeypatch):
    def start(*arguments):
        raise AssertionError("a sandbox was started")

    monkeypatch.setattr(Services, "__init__", start)


def stack(folder, configuration):
    (folder / "cdk.tf.json").write_text(json.dumps(configuration))
    return folder


@pytest.mark.parametrize(
    ("configuration", "named"),
    [
        (resource("aws_eks_cluster"), "aws_eks_cluster.it: the sandbox has no stand-in"),
        (resource("google_container_cluster"), "google_container_cluster.it"),
        (resource("github_team"), "github_team.it"),
        (resource("external", "data"), "data.external.it"),
        (resource("terraform_remote_state", "data"), "data.terraform_remote_state.it"),
        (resource("tls_certificate", "data"), "data.tls_certificate.it"),
        (resource("kubectl_path_documents", "data"), "data.kubectl_path_documents.it"),
        (resource("http", "data", url="https://example.com", method="POST"), "only a GET"),
        (resource("http", "data", url="%{if true}a%{endif}"), "its url cannot be pointed at the mirror"),
        (
            resource("terraform_data", provisioner=[{"local-exec": {"command": "true"}}]),
            "terraform_data.it: its provisioner",
        ),
        (resource("helm_release", postrender={"binary_path": "true"}), "its postrender"),
        (resource("kubernetes_secret", provider="other"), "its provider is not hashicorp/kubernetes"),
        (
            {**resource("kubectl_manifest"), "terraform": {"required_providers": {"kubectl": {"source": "a/kubectl"}}}},
            "not alekc/kubectl",
        ),
        ({"module": {"network": {"source": "./network"}}}, "module.network"),
        ({"check": {"health": {}}}, "check.health"),
        ({"removed": [{"from": "a.b", "provisioner": []}]}, "removed: its provisioner"),
        ({"locals": {"key": '${file("~/.ssh/id_rsa")}'}}, "locals.key: file()"),
        ({"locals": {"key": '${join("${var.a}", [file("key"), "b"])}'}}, "locals.key: file()"),
        ({"locals": {"key": '${join("${var.a}", [/* " */ file("key")])}'}}, "locals.key: file()"),
        ({"locals": {"key": '${"${filebase64("assets/../../key")}"}'}}, "filebase64()"),
        (resource("terraform_data", input={'${templatefile("assets/a", {})}': 1}), "terraform_data.it: templatefile()"),
    ],
)
def test_what_could_leave_the_sandbox_is_refused_by_name(tmp_path, configuration, named):
    report = rehearse(stack(tmp_path, configuration))
    assert not report.ok
    assert named in str(report)


def test_another_terraform_file_in_the_folder_is_refused(tmp_path):
    (tmp_path / "override.tf").write_text("")
    assert "override.tf" in str(rehearse(stack(tmp_path, {})))


def test_assets_literal_text_and_replaced_provider_settings_pass(tmp_path):
    configuration = {
        "locals": {
            "asset": '${file("assets/values/ABC/values.yaml")}',
            "text": 'see file(x), ${"$"}{file("y")} and $${file("z")}',
            "quoted": '${join("", [var.a, "/file/upload", "the file (rotated) ${var.b} # // file(x)"])}',
            "long": template('a script that calls file("x") // ${y}\n' * 1000).to_json(),
        },
        "provider": {"kubernetes": [{"token": '${file("/run/token")}'}], "aws": [{}]},
    }
    with pytest.raises(AssertionError, match="a sandbox was started"):
        rehearse(stack(tmp_path, configuration))


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (None, [], "has no cdktf.json"),
        (None, ["--tofo"], "kube-addons rehearse: error: unrecognized arguments: --tofo"),
        (None, ["absent"], "absent is not a folder"),
        ('{"resource": ', [], "cannot be read"),
        ('{"resource": [{}]}', [], "not laid out as CDKTF writes it"),
        ("{}", ["--var", "typo=1"], "No stack declares the variable typo"),
        ("{}", ["--var", "no-value"], "use NAME=VALUE"),
        ("{}", ["--var-file", "absent.tfvars"], "does not exist"),
    ],
)
def test_a_wrong_call_exits_with_2(tmp_path, content, arguments, message):
    if content:
        (tmp_path / "cdk.tf.json").write_text(content)
    result = kube_addons("rehearse", "--offline", *arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
