"""After a green apply the cluster holds what the manifest says, from a file and from a URL."""

import base64
import json

import pytest
from cdktf import TerraformVariable, Token

from kube_addons import ManifestSource
from kube_addons.sandbox._processes import run

from ..support import samples
from ..support.apps import manifests
from ..support.edits import failure
from ..support.rig import eventually

URL = "https://example.com/objects.yaml"


@pytest.fixture(params=["file", "url"])
def app_of(request, rig):
    def app(text, **options):
        rig.mirror.add(URL, text)
        return manifests(ManifestSource.url(URL) if request.param == "url" else ManifestSource.text(text), **options)

    return app


def test_a_job_that_would_delete_itself_runs_once_for_each_change(rig, app_of):
    def app(image):
        pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}}
        return app_of(
            samples.dump(
                [samples.thing("batch/v1", "Job", "seed", spec={"ttlSecondsAfterFinished": 0, "template": pod})]
            )
        )

    runs = set()
    for image in ("one", "one", "two", "one"):
        rig.load(app(image)).apply()
        rig.kubectl("wait", "--for=condition=Complete", "job/seed")
        runs.add(rig.get("job", "seed", "default")["metadata"]["uid"])
    rig.assert_settled()
    assert len(runs) == 3


def test_a_token_comes_after_its_account(rig, app_of):
    names = [f"robot{number}" for number in range(6)]
    objects = [samples.namespace("shop")]
    for name in names:
        token = samples.thing("v1", "Secret", name, "shop", type="kubernetes.io/service-account-token")
        token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": name}
        objects += [token, samples.thing("v1", "ServiceAccount", name, "shop")]
    rig.deploy(app_of("---\n".join(f"{json.dumps(item)}\n" for item in objects)))
    made = [r["objectRef"]["resource"] for r in rig.requests() if r.get("responseStatus", {}).get("code") == 201]
    assert made == ["namespaces", *["serviceaccounts"] * len(names), *["secrets"] * len(names)]
    assert rig.names("secrets", "shop") == names


HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:"
STYLES = {
    "flow": HEAD + " {name: flow}\ndata: {DATA}",
    "inline": HEAD + "\n  name: inline\n  annotations: {day: 2026-01-05}\ndata: {DATA}",
    "next-line": HEAD + "\n  {name: next-line}\ndata: {DATA}",
    "json": '{"apiVersion": "v1", "kind": "ConfigMap",\n"metadata": {"name": "json"}, "data": {DATA}}',
    "block": HEAD + " # note\n  name: block\ndata:\n  <<: {DATA}\n  z: |+\n    a\n\n     b\n",
}


def test_a_refused_update_is_tried_again_in_every_style(rig, app_of):
    def app(data):
        return app_of("".join(f"---\n{text.replace('{DATA}', json.dumps(data))}\n" for text in STYLES.values()))

    group = "admissionregistration.k8s.io/v1"
    rules = [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}]
    refusal = [{"expression": "!has(object.data) || !('b' in object.data)", "message": "not yet"}]
    policy = {"matchConstraints": {"resourceRules": rules}, "validations": refusal}
    binding = {"policyName": "no-b", "validationActions": ["Deny"]}

    def is_refused():
        probe = run(
            ["kubectl", "create", "configmap", "probe", "--from-literal=b=1", "--dry-run=server"],
            rig.sandbox.sealed_environment(),
        )
        return "not yet" in probe.stderr

    rig.deploy(app({"a": "1"}))
    rig.apply_as(
        "test",
        samples.thing(group, "ValidatingAdmissionPolicy", "no-b", spec=policy),
        samples.thing(group, "ValidatingAdmissionPolicyBinding", "no-b", spec=binding),
    )
    eventually(is_refused)
    assert failure(rig.load(app({"a": "1", "b": "2"})).apply).count("not yet") == len(STYLES)
    rig.kubectl("delete", "validatingadmissionpolicybinding", "no-b")
    eventually(lambda: not is_refused())
    rig.workspace.apply()
    rig.assert_settled()
    live = {name: rig.get("configmap", name, "default") for name in STYLES}
    assert {name: item["data"]["b"] for name, item in live.items()} == dict.fromkeys(STYLES, "2")
    assert (live["inline"]["metadata"]["annotations"]["day"], live["block"]["data"]["z"]) == (
        "2026-01-05",
        "a\n\n b\n\n",
    )


def test_a_key_that_leaves_string_data_leaves_the_secret(rig, app_of):
    head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\ndata: {a: YQ==, b: YQ==}\nstringData:\n"
    rig.deploy(app_of(f"{head}  b: é ${{x}}\n  day: 2026-01-05\n  gone: |\n    soon\n"))
    assert rig.secret("s", "default") == {"a": "a", "b": "é ${x}", "day": "2026-01-05", "gone": "soon\n"}
    rig.deploy(app_of(f"{head}  day: x\n"))
    assert rig.secret("s", "default") == {"a": "a", "b": "a", "day": "x"}


def test_string_data_may_be_one_variable(rig):
    def app(stack, cluster):
        strings = Token.as_string_map(TerraformVariable(stack, "strings", default={"a": "one"}, sensitive=True).value)
        manifests([samples.thing("v1", "Secret", "s", stringData=strings)])(stack, cluster)

    assert base64.b64encode(b"one").decode() not in rig.deploy(app)
    assert rig.secret("s", "default") == {"a": "one"}


def test_a_rule_added_to_a_default_deny_policy_is_taken_out(rig):
    policy = samples.thing(
        "networking.k8s.io/v1", "NetworkPolicy", "deny", spec={"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}
    )
    rig.deploy(manifests([policy]))
    rig.kubectl("patch", "networkpolicy", "deny", "--type=merge", "-p", '{"spec": {"ingress": [{}], "egress": [{}]}}')
    rig.deploy(manifests([policy]))
    assert rig.get("networkpolicy", "deny", "default")["spec"] == policy["spec"]


def test_the_namespace_goes_to_the_objects_that_name_none(rig, app_of):
    role = samples.thing("rbac.authorization.k8s.io/v1", "ClusterRole", "wide")
    objects = [samples.namespace("shop"), samples.config_map("none"), samples.config_map("own", "default"), role]
    rig.deploy(app_of(samples.dump([*objects, samples.workload("web")]), namespace="shop"))
    found = {name: place for _, place, name in rig.uids("configmaps,deployments") if name in ("none", "own", "web")}
    assert found == {"none": "shop", "own": "default", "web": "shop"}
    assert 'm_apply_config["rbac.authorization.k8s.io/ClusterRole/wide"]' in rig.workspace.run("state list")


def test_what_kubectl_get_printed_is_applied(rig, app_of):
    rig.kubectl("create", "configmap", "exported", "--from-literal=a=0400")
    rig.kubectl("create", "deployment", "exported", "--image=example.com/app")
    texts = [rig.kubectl("get", f"{kind}/exported", "-oyaml", "--show-managed-fields") for kind in ("cm", "deploy")]
    rig.kubectl("delete", "cm/exported", "deploy/exported")
    rig.deploy(app_of("---\n".join(texts)))
    assert rig.get("configmap", "exported", "default")["data"] == {"a": "0400"}


def test_an_immutable_field_changes_once_the_object_is_deleted_by_hand(rig):
    def app(value):
        return manifests([{**samples.config_map("fixed", a=value), "immutable": True}])

    rig.deploy(app("1"))
    rig.load(app("2"))
    for _ in range(2):
        assert "field is immutable" in failure(rig.workspace.apply)
    rig.kubectl("delete", "configmap", "fixed")
    rig.deploy(app("2"))
    assert rig.get("configmap", "fixed", "default")["data"] == {"a": "2"}
