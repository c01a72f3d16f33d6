"""Order, waits and removal of any manifest."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from kube_addons import ManifestSource, RemovalPolicy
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
    rig.apply(manifests(objects))
    order = [r["objectRef"]["resource"] for r in rig.requests() if r.get("responseStatus", {}).get("code") == 201]
    assert order.pop(0) == "configmaps", "The state's inventory comes first."
    for first in (["namespaces", "configmaps"], ["customresourcedefinitions"]):
        expected = [*first, "statefulsets", "widgets"]
        assert [resource for resource in order if resource in expected] == expected
    assert rig.get("statefulset", "db", "shop")["status"]["readyReplicas"] == 2

    # The same objects from a URL have the same addresses, and a wait on what is ready returns.
    rig.mirror.add(URL, samples.dump(objects))
    rig.deploy(manifests(ManifestSource.url(URL)))
    assert rig.deleted() == []
    rig.workspace.destroy()
    assert sorted(name for _, name in rig.deleted()) == ["agent", "db", "none", "settings", "web"]

    rig.apply(manifests(objects, removal=RemovalPolicy.DESTROY))
    rig.workspace.destroy()
    assert (rig.get("namespace", "shop"), rig.names("crds")) == (None, [])


def test_an_update_waits_for_its_rollout(rig):
    kinds = ("Deployment", "StatefulSet")
    rig.apply(manifests([samples.workload(kind.lower(), kind=kind) for kind in kinds]))
    for kind in kinds:
        # Each stays as the last round left it, and only this one is held back.
        held = [
            samples.workload(item.lower(), kind=item, annotations={HOLD_ANNOTATION: "yes"} if item <= kind else None)
            for item in kinds
        ]
        rig.load(manifests(held))
        with ThreadPoolExecutor() as pool:
            applying = pool.submit(rig.workspace.apply)
            (pod,) = eventually(
                lambda: [p for p in rig.items("pods") if HOLD_ANNOTATION in p["metadata"].get("annotations", {})]
            )
            with pytest.raises(TimeoutError):
                applying.result(timeout=3)
            rig.kubectl("annotate", "pod", pod["metadata"]["name"], f"{HOLD_ANNOTATION}-")
            applying.result()


def test_ignored_fields_plan_no_change(rig):
    rig.apply(manifests([samples.workload("web", replicas=1)], ignore_fields=["spec.replicas"]))
    rig.kubectl("scale", "deployment/web", "--replicas=3")
    rig.assert_settled()
    rig.kubectl("set", "image", "deployment/web", "main=example.com/other")
    assert not rig.workspace.plan().is_empty


def test_an_aggregated_role_settles_and_a_plain_one_is_still_watched(rig):
    def role(name, **fields):
        return samples.thing("rbac.authorization.k8s.io/v1", "ClusterRole", name, **fields)

    reading = {"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}
    aggregation = {"clusterRoleSelectors": [{"matchLabels": {"gather": "yes"}}]}
    rig.apply(manifests([role("all", aggregationRule=aggregation, rules=[]), role("plain", rules=[reading])]))
    rig.kubectl("label", "clusterrole", "plain", "gather=yes")
    eventually(lambda: rig.get("clusterrole", "all")["rules"])
    rig.assert_settled()
    rig.apply_as("test", role("plain", rules=[{**reading, "verbs": ["list"]}]))
    assert [change.address.rpartition("__")[2] for change in rig.workspace.plan().changes] == ["plain"]
