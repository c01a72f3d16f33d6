"""Order, waits and removal of any manifest."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from kube_addons import Manifests, ManifestSource, RemovalPolicy
from kube_addons.sandbox._controllers import HOLD_ANNOTATION

from ..support import samples
from ..support.apps import manifests
from ..support.rig import eventually

URL = "https://example.com/objects.yaml"


def test_objects_go_in_order_and_each_removal_policy_keeps_what_it_says(rig):
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    objects = [
        samples.thing("example.com/v1", "Widget", "w", "shop"),
        samples.workload("web", "shop"),
        samples.workload("none", "shop", replicas=0),
        samples.workload("agent", "shop", kind="DaemonSet"),
        samples.workload("db", "shop", kind="StatefulSet", replicas=2),
        samples.config_map("settings", "shop"),
        samples.thing("v1", "PersistentVolumeClaim", "data", "shop", spec=claim),
        samples.crd("Widget", "example.com"),
        samples.namespace("shop"),
    ]
    rig.deploy(manifests(objects))
    order = [r["objectRef"]["resource"] for r in rig.requests() if r.get("responseStatus", {}).get("code") == 201]
    expected = ["namespaces", "customresourcedefinitions", "configmaps", "statefulsets", "widgets"]
    assert [resource for resource in order if resource in expected] == expected
    assert rig.get("statefulset", "db", "shop")["status"]["readyReplicas"] == 2

    # The same objects from a URL have the same addresses, and a wait on what is ready returns.
    rig.mirror.add(URL, samples.dump(objects))
    rig.deploy(manifests(ManifestSource.url(URL)))
    assert rig.deleted() == []
    rig.workspace.destroy()
    assert sorted(name for _, name in rig.deleted()) == ["agent", "db", "none", "settings", "web"]

    rig.deploy(manifests(objects, removal=RemovalPolicy.DESTROY))
    rig.workspace.destroy()
    assert (rig.get("namespace", "shop"), rig.names("crds")) == (None, [])


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_an_update_waits_for_its_rollout(rig, kind):
    rig.deploy(manifests([samples.workload("web", kind=kind)]))
    held = samples.workload("web", kind=kind, annotations={HOLD_ANNOTATION: "yes"})
    rig.load(manifests([held]))
    with ThreadPoolExecutor() as pool:
        applying = pool.submit(rig.workspace.apply)
        (pod,) = eventually(
            lambda: [p for p in rig.items("pods") if HOLD_ANNOTATION in p["metadata"].get("annotations", {})]
        )
        with pytest.raises(TimeoutError):
            applying.result(timeout=3)
        rig.kubectl("annotate", "pod", pod["metadata"]["name"], f"{HOLD_ANNOTATION}-")
        applying.result()


def test_every_way_to_write_no_annotations_gets_the_revision(rig):
    forms = ["  annotations:\n", "  annotations: {}\n", "  annotations: null # none\n", ""]
    texts = [f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n{form}  name: NAME-{n}\n" for n, form in enumerate(forms)]
    rig.mirror.add(URL, "---\n".join(texts).replace("NAME", "url"))

    def app(stack, cluster):
        Manifests(stack, "url", cluster=cluster, source=ManifestSource.url(URL))
        Manifests(
            stack, "text", cluster=cluster, source=ManifestSource.text("---\n".join(texts).replace("NAME", "text"))
        )

    rig.deploy(app)
    made = [item["metadata"] for item in rig.items("configmaps", "default") if item["metadata"]["name"][-1].isdigit()]
    assert [[key[12:17] for key in item["annotations"]] for item in made] == [["manag", "revis", "state"]] * 8


def test_ignored_fields_plan_no_change(rig):
    rig.deploy(manifests([samples.workload("web", replicas=1)], ignore_fields=["spec.replicas"]))
    rig.kubectl("scale", "deployment/web", "--replicas=3")
    rig.assert_settled()
    rig.kubectl("set", "image", "deployment/web", "main=example.com/other")
    assert not rig.workspace.plan().is_empty


def test_an_aggregated_role_settles_and_a_plain_one_is_still_watched(rig):
    def role(name, **fields):
        return samples.thing("rbac.authorization.k8s.io/v1", "ClusterRole", name, **fields)

    reading = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
    aggregation = {"clusterRoleSelectors": [{"matchLabels": {"gather": "yes"}}]}
    rig.deploy(manifests([role("all", aggregationRule=aggregation, rules=[]), role("plain", rules=[reading])]))
    rig.kubectl("label", "clusterrole", "plain", "gather=yes")
    eventually(lambda: rig.get("clusterrole", "all")["rules"])
    rig.assert_settled()
    rig.apply_as("test", role("plain", rules=[{**reading, "verbs": ["list"]}]))
    assert [change.address.rpartition("/")[2] for change in rig.workspace.plan().changes] == ['plain"]']


def test_a_block_at_the_end_of_a_file_ends_as_kubectl_ends_it(rig):
    endings = {"cut": "|\n    a", "kept": "|+\n    a\n\n", "stripped": "|-\n    a"}
    head = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: NAME\ndata:\n  a: "

    def app(stack, cluster):
        for name, ending in endings.items():
            texts = {way: head.replace("NAME", f"{way}-{name}") + ending for way in ("kubectl", "file", "url")}
            rig.kubectl("apply", "-f", rig.file(texts["kubectl"]))
            rig.mirror.add(f"{URL}.{name}", texts["url"])
            Manifests(stack, f"file-{name}", cluster=cluster, source=ManifestSource.file(rig.file(texts["file"])))
            Manifests(stack, f"url-{name}", cluster=cluster, source=ManifestSource.url(f"{URL}.{name}"))

    rig.deploy(app)
    live = {item["metadata"]["name"]: item["data"].get("a") for item in rig.items("configmaps", "default")}
    for way in ("kubectl", "file", "url"):
        assert [live[f"{way}-{name}"] for name in endings] == ["a\n", "a\n\n", "a"], way


SCALARS = """
0400 0o17 0x1F 0b11 1_000 089 +5 -0 on Off no y N ~ null NULL 1e3 1.0 1.10 .5 5. 1e+3 =
2024-01-02 2024-01-02T03:04:05Z 12:30
9223372036854775807 9007199254740993 -9223372036854775808 0x 1__0 _1 1.2.3 e3 TRUE tRUE 1e999
""".split()  # noqa: SIM905
TRICKY = (
    "apiVersion: example.com/v1\nkind: Widget\nmetadata:\n  name: NAME\nspec:\n  values:\n"
    + "".join(f"  - {scalar}\n" for scalar in SCALARS)
    + "  keys: {on: 1, 80: 2, 0x10: 3, 1.5: 4}\n  base: &base {a: 1, b: 1}\n"
    + "  after: {<<: *base, a: 2}\n  before: {a: 2, <<: *base}\n"
    + "  tagged: [!!str 1, !!int '2', !!binary aGk=]\n"
    + "  block: |\n    one\n    ---\n    two\n  folded: >-\n    a\n    b\n"
)


def test_scalars_become_what_kubectl_makes_of_them(rig):
    rig.apply_as("test", samples.crd("Widget", "example.com"))
    rig.kubectl("wait", "--for=condition=Established", "crd/widgets.example.com")
    rig.kubectl("apply", "-f", rig.file(TRICKY.replace("NAME", "kubectl")))
    rig.mirror.add(URL, TRICKY.replace("NAME", "url"))

    def app(stack, cluster):
        Manifests(stack, "file", cluster=cluster, source=ManifestSource.file(rig.file(TRICKY.replace("NAME", "file"))))
        Manifests(stack, "url", cluster=cluster, source=ManifestSource.url(URL))

    rig.deploy(app)
    specs = {item["metadata"]["name"]: json.dumps(item["spec"], indent=1) for item in rig.items("widgets")}
    assert specs["file"] == specs["kubectl"]
    assert specs["url"] == specs["kubectl"]
    assert "9007199254740993" in specs["file"]
