"""What `rehearse` refuses or stubs before it starts anything."""

import json

import pytest

from kube_addons._stacks.stack import Stack
from kube_addons._terraform.templates import template
from kube_addons.sandbox import rehearse
from kube_addons.sandbox._rehearse.placeholders import placeholder
from kube_addons.sandbox._rehearse.redirect import disconnected
from kube_addons.sandbox._rehearse.stubs import Stubs
from kube_addons.sandbox._services import Services

from ..support.commands import kube_addons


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
        (
            resource("null_resource", provisioner=[{"local-exec": {"command": "true"}}]),
            "null_resource.it: its provisioner",
        ),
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
        (
            {**resource("aws_iam_role", name='${file("key")}'), "locals": {"name": "${aws_iam_role.it.name}"}},
            "file() could read your credentials",
        ),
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


@pytest.mark.parametrize(
    ("configuration", "address"),
    [
        (resource("aws_eks_cluster"), "aws_eks_cluster.it"),
        (resource("google_container_cluster"), "google_container_cluster.it"),
        (resource("github_team"), "github_team.it"),
        (resource("external", "data"), "data.external.it"),
        (resource("terraform_remote_state", "data"), "data.terraform_remote_state.it"),
        (resource("tls_certificate", "data"), "data.tls_certificate.it"),
        (resource("kubectl_path_documents", "data"), "data.kubectl_path_documents.it"),
        ({"module": {"it": {"source": "./network"}}}, "module.it"),
    ],
)
def test_nothing_is_left_of_what_has_no_stand_in(tmp_path, configuration, address):
    others = {
        "output": {
            "a": {"value": f"a ${{upper({address}.url)}} {address}.url $${{{address}.url}}", "depends_on": [address]}
        },
        "provider": {"aws": [{"region": "eu-west-1"}]},
        "terraform": {"required_providers": {"aws": {"source": "hashicorp/aws"}}},
    }
    stubs = Stubs({})
    assert disconnected(Stack("test", tmp_path, configuration | others), stubs) == {
        "locals": {"kube_addons_stub_0": '${jsondecode("\\"https://stub-it.example.com\\"")}'},
        "output": {
            "a": {
                "value": f"a ${{upper(local.kube_addons_stub_0)}} {address}.url $${{{address}.url}}",
                "depends_on": [],
            }
        },
        "terraform": {"required_providers": {}},
    }
    assert [stub.address for stub in stubs.report] == [f"{address}.url"]


@pytest.mark.parametrize(
    ("address", "value"),
    [
        ("aws_iam_role.dns.arn", "arn:aws:iam::111122223333:role/stub-dns"),
        ("data.aws_caller_identity.dns.account_id", "111122223333"),
        ("data.aws_region.dns.name", "eu-west-1"),
        ("google_service_account.dns.email", "stub-dns@stub-project.iam.gserviceaccount.com"),
        ("module.dns.private_subnets", ["stub-dns"]),
        ("module.dns.role_arns", ["arn:aws:iam::111122223333:role/stub-dns"]),
        ("aws_lb.dns.status", "stub-dns"),
        ("aws_db_instance.dns.address", "192.0.2.1"),
        ("aws_db_instance.dns.port", 443),
        ("module.dns.tags", {}),
    ],
)
def test_a_placeholder_fits_its_name(address, value):
    assert placeholder(address, "dns") == value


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
        "variable": {"a": {"default": 'a CRD that describes ${file("x")}'}},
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
        ("{}", ["--stub", "aws_a.b.c=1"], "No stack reads a stub aws_a.b.c"),
        ("{}", ["--stub", "aws_a.b.c=[1"], "starts like JSON"),
        ("{}", ["--stub-file", "absent.yaml"], "absent.yaml cannot be read"),
        ("{}", ["--var", "no-value"], "use NAME=VALUE"),
        ("{}", ["--var-file", "absent.tfvars"], "does not exist"),
    ],
)
def test_a_wrong_call_exits_with_2(tmp_path, content, arguments, message):
    if content:
        (tmp_path / "cdk.tf.json").write_text(content)
    result = kube_addons("rehearse", "--offline", *arguments, cwd=tmp_path)
    assert (result.returncode, message in result.stderr) == (2, True), result.stderr
