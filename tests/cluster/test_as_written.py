"""After a green apply the cluster holds what the manifest says, from a file and from a URL."""

import base64
import json

from cdktf import TerraformVariable, Token

from kube_addons import ManifestSource

from ..support import samples
from ..support.apps import manifests, together
from ..support.edits import about
from ..support.rig import eventually
from ..support.side_by_side import ApplyFails, SideBySide, variants

from_each_source = variants("file", "url")
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:"
STYLES = {
    "flow": HEAD + " {name: WAY-flow}\ndata: {DATA}",
    "inline": HEAD + "\n  name: WAY-inline\n  annotations: {day: 2026-01-05}\ndata: {DATA}",
    "next-line": HEAD + "\n  {name: WAY-next-line}\ndata: {DATA}",
    "json": '{"apiVersion": "v1", "kind": "ConfigMap",\n"metadata": {"name": "WAY-json"}, "data": {DATA}}',
    "block": HEAD + " # note\n  name: WAY-block\ndata:\n  <<: {DATA}\n  z: |+\n    a\n\n     b\n",
}
SCALARS = """
0400 0o17 0x1F 0b11 1_000 089 +5 -0 on Off no y N ~ null NULL 1e3 1.0 1.10 .5 5. 1e+3 =
2024-01-02 2024-01-02T03:04:05Z 12:30
9223372036854775807 9007199254740993 -9223372036854775808 0x 1__0 _1 1.2.3 e3 TRUE tRUE 1e999
""".split()  # noqa: SIM905
TRICKY = (
    "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: WAY\nspec:\n  values:\n"
    + "".join(f"  - {scalar}\n" for scalar in SCALARS)
    + "  keys: {on: 1, 80: 2, 0x10: 3, 1.5: 4}\n  base: &base {a: 1, b: 1}\n"
    + "  after: {<<: *base, a: 2}\n  before: {a: 2, <<: *base}\n"
    + "  tagged: [!!str 1, !!int '2', !!binary aGk=]\n"
    + "  block: |\n    one\n    ---\n    two\n  folded: >-\n    a\n    b\n"
)


def written(rig, way, id, text, **options):
    """An app of that text, in which WAY stands for the way in."""
    url, text = f"https://example.com/{way}-{id}.yaml", text.replace("WAY", way)
    rig.mirror.add(url, text)
    return manifests(
        ManifestSource.url(url) if way == "url" else ManifestSource.file(rig.file(text)), f"{way}-{id}", **options
    )


def refuse_key(rig, key):
    """Has the API server refuse ConfigMaps with that key. Gives a function that ends this."""
    group = "admissionregistration.k8s.io/v1"
    rules = [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["configmaps"]}]
    refusal = [{"expression": f"!has(object.data) || !('{key}' in object.data)", "message": f"no {key} yet"}]
    policy = {"matchConstraints": {"resourceRules": rules}, "validations": refusal}
    rig.apply_as(
        "test",
        samples.thing(group, "ValidatingAdmissionPolicy", key, spec=policy),
        samples.thing(
            group, "ValidatingAdmissionPolicyBinding", key, spec={"policyName": key, "validationActions": ["Deny"]}
        ),
    )

    def is_refused():
        probe = samples.config_map("probe", **{key: "1"})
        return rig.cluster.system_api.status("POST", "/api/v1/namespaces/default/configmaps?dryRun=All", probe) != 201

    def allow():
        rig.kubectl("delete", "validatingadmissionpolicybinding", key)
        eventually(lambda: not is_refused())

    eventually(is_refused)
    return allow


class TestOneDeploy(SideBySide):
    @from_each_source
    def case_a_token_comes_after_its_account(self, rig, way):
        names = [f"robot{number}" for number in range(6)]
        objects = [samples.namespace("WAY-robots")]
        for name in names:
            token = samples.thing("v1", "Secret", name, "WAY-robots", type="kubernetes.io/service-account-token")
            token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": name}
            objects += [token, samples.thing("v1", "ServiceAccount", name, "WAY-robots")]
        yield written(rig, way, "tokens", "---\n".join(f"{json.dumps(item)}\n" for item in objects))
        requests = sorted(rig.requests(f"{way}-robots"), key=lambda item: item["requestReceivedTimestamp"])
        made = [item["objectRef"] for item in requests if item["responseStatus"]["code"] == 201]
        # A token waits for its own account, and not for the others.
        for name in names:
            assert [item["resource"] for item in made if item["name"] == name] == ["serviceaccounts", "secrets"]
        assert rig.names("secrets", f"{way}-robots") == names

    def case_string_data_may_be_one_variable(self, rig):
        def app(stack, cluster):
            strings = TerraformVariable(stack, "strings", default={"a": "a marker"}, sensitive=True).value
            manifests([samples.thing("v1", "Secret", "whole", stringData=Token.as_string_map(strings))])(stack, cluster)

        assert base64.b64encode(b"a marker").decode() not in (yield app)
        assert rig.secret("whole", "default") == {"a": "a marker"}

    @from_each_source
    def case_the_namespace_goes_to_the_objects_that_name_none(self, rig, way):
        role = samples.thing("rbac.authorization.k8s.io/v1", "ClusterRole", "WAY-wide")
        objects = [
            samples.config_map("WAY-none"),
            samples.config_map("WAY-own", "default"),
            samples.workload("WAY-web"),
        ]
        yield written(rig, way, "placed", samples.dump([samples.namespace(way), role, *objects]), namespace=way)
        places = {name: place for _, place, name in rig.uids("configmaps,deployments")}
        assert [places[f"{way}-{name}"] for name in ("none", "own", "web")] == [way, "default", way]
        assert f"cluster__ClusterRole__{way}-wide" in rig.workspace.run("state list")

    @from_each_source
    def case_what_kubectl_get_printed_is_applied(self, rig, way):
        name = f"{way}-exported"
        rig.kubectl("create", "configmap", name, "--from-literal=a=0400")
        rig.kubectl("create", "deployment", name, "--image=example.com/app")
        texts = [rig.kubectl("get", f"{kind}/{name}", "-oyaml", "--show-managed-fields") for kind in ("cm", "deploy")]
        rig.kubectl("delete", f"cm/{name}", f"deploy/{name}")
        yield written(rig, way, "exported", "---\n".join(texts))
        assert rig.get("configmap", name, "default")["data"] == {"a": "0400"}

    @from_each_source
    def case_every_way_to_write_no_annotations_gets_the_revision(self, rig, way):
        forms = ["  annotations:\n", "  annotations: {}\n", "  annotations: null # none\n", ""]
        yield written(
            rig, way, "bare", "---\n".join(f"{HEAD}\n{form}  name: WAY-{n}\n" for n, form in enumerate(forms))
        )
        made = [rig.get("configmap", f"{way}-{number}", "default")["metadata"] for number in range(len(forms))]
        assert [[key[12:17] for key in item["annotations"]] for item in made] == [["manag", "revis", "state"]] * 4

    @variants(("cut", "|\n    a", "a\n"), ("kept", "|+\n    a\n\n", "a\n\n"), ("stripped", "|-\n    a", "a"))
    def case_a_block_at_the_end_of_a_file_ends_as_kubectl_ends_it(self, rig, variant):
        name, ending, expected = variant
        text = f"{HEAD}\n  name: WAY-{name}\ndata:\n  a: {ending}"
        rig.kubectl("apply", "-f", rig.file(text.replace("WAY", "kubectl")))
        yield together(*(written(rig, way, name, text) for way in ("file", "url")))
        live = [rig.get("configmap", f"{way}-{name}", "default")["data"] for way in ("kubectl", "file", "url")]
        assert live == [{"a": expected}] * 3

    def case_scalars_become_what_kubectl_makes_of_them(self, rig):
        rig.apply_as("test", samples.crd("Widget", "example.com"))
        rig.await_crds()
        rig.kubectl("apply", "-f", rig.file(TRICKY.replace("WAY", "kubectl")))
        yield together(*(written(rig, way, "scalars", TRICKY) for way in ("file", "url")))
        specs = {item["metadata"]["name"]: json.dumps(item["spec"], indent=1) for item in rig.items("widgets")}
        assert specs["file"] == specs["kubectl"]
        assert specs["url"] == specs["kubectl"]
        assert "9007199254740993" in specs["file"]


class TestEdits(SideBySide):
    @from_each_source
    def case_a_job_that_would_delete_itself_runs_once_for_each_change(self, rig, way):
        runs = set()
        for image in ("one", "one", "two", "one"):
            pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}}
            job = samples.thing("batch/v1", "Job", "WAY", spec={"ttlSecondsAfterFinished": 0, "template": pod})
            yield written(rig, way, "job", samples.dump([job]))
            eventually(lambda: rig.get("job", way, "default")["status"].get("completionTime"))
            runs.add(rig.get("job", way, "default")["metadata"]["uid"])
        assert len(runs) == 3

    @from_each_source
    def case_a_refused_update_is_tried_again_in_every_style(self, rig, way):
        def app(data):
            texts = [f"---\n{text.replace('{DATA}', json.dumps(data))}\n" for text in STYLES.values()]
            return written(rig, way, "styles", "".join(texts))

        yield app({"a": "1"})
        allow = refuse_key(rig, way)
        assert (yield ApplyFails(app({"a": "1", way: "2"}))).count(f"no {way} yet") == len(STYLES)
        allow()
        yield app({"a": "1", way: "2"})
        live = {name: rig.get("configmap", f"{way}-{name}", "default") for name in STYLES}
        assert {name: item["data"][way] for name, item in live.items()} == dict.fromkeys(STYLES, "2")
        assert live["inline"]["metadata"]["annotations"]["day"] == "2026-01-05"
        assert live["block"]["data"]["z"] == "a\n\n b\n\n"

    @from_each_source
    def case_a_key_that_leaves_string_data_leaves_the_secret(self, rig, way):
        head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: WAY\ndata: {a: YQ==, b: YQ==}\nstringData:\n"
        yield written(rig, way, "secret", f"{head}  b: é ${{x}}\n  day: 2026-01-05\n  gone: |\n    soon\n")
        assert rig.secret(way, "default") == {"a": "a", "b": "é ${x}", "day": "2026-01-05", "gone": "soon\n"}
        yield written(rig, way, "secret", f"{head}  day: x\n")
        assert rig.secret(way, "default") == {"a": "a", "b": "a", "day": "x"}

    def case_a_rule_added_to_a_default_deny_policy_is_taken_out(self, rig):
        spec = {"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}
        app = manifests([samples.thing("networking.k8s.io/v1", "NetworkPolicy", "deny", spec=spec)], "deny")
        yield app
        rig.kubectl("patch", "netpol", "deny", "--type=merge", "-p", '{"spec": {"ingress": [{}], "egress": [{}]}}')
        yield app
        assert rig.get("networkpolicy", "deny", "default")["spec"] == spec

    def case_an_immutable_field_changes_once_the_object_is_deleted_by_hand(self, rig):
        def app(value):
            return manifests([{**samples.config_map("fixed", a=value), "immutable": True}], "fixed")

        yield app("1")
        for _ in range(2):
            assert "field is immutable" in about("fixed", (yield ApplyFails(app("2"))))
        rig.kubectl("delete", "configmap", "fixed")
        yield app("2")
        assert rig.get("configmap", "fixed", "default")["data"] == {"a": "2"}
