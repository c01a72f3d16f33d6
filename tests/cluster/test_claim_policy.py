"""The API server keeps the claims of add-ons, whoever asks, and leaves every other claim to its owner."""

import subprocess

import pytest

from kube_addons import RemovalPolicy

from ..support import charts, samples
from ..support.apps import manifests, together
from ..support.awkward import KEPT_PASSWORD, database
from ..support.charts import CLAIM, KEEP, Chart, annotated, when
from ..support.commands import run_printed, unready
from ..support.edits import failure
from ..support.marks import slow
from ..support.rig import eventually

OPERATOR = "--as=system:serviceaccount:operators:database"


def claim(name, namespace=None):
    return samples.thing("v1", "PersistentVolumeClaim", name, namespace, spec=CLAIM)


def owned(item, owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {key: owner["metadata"][key] for key in ("name", "uid")}
    return {
        **item,
        "metadata": {**item["metadata"], "namespace": owner["metadata"]["namespace"], "ownerReferences": [reference]},
    }


def refusal(rig, name, namespace, *flags):
    """What the API server says against a deletion of the claim, which is only tried. It is empty if nothing is."""
    command = ["kubectl", f"--kubeconfig={rig.cluster.kubeconfig}", "delete", "pvc", name, "-n", namespace]
    return subprocess.run([*command, "--dry-run=server", *flags], capture_output=True, text=True).stderr


def lasting(rig, namespace):
    return sorted(
        item["metadata"]["name"] for item in rig.items("pvc", namespace) if "deletionTimestamp" not in item["metadata"]
    )


@pytest.mark.long
def test_no_claim_of_an_add_on_goes_whoever_asks_and_workloads_and_other_claims_are_left_alone(rig):
    shop, scratch = Chart(rig), Chart(rig, "scratch")
    shop.publish(
        {
            "crds/a.yaml": shop.crd("Database"),
            "templates/owner.yaml": when("owner", shop.thing("Database")),
            "templates/data.yaml": when("kept", annotated(claim("data"), KEEP)),
            "templates/db.yaml": database(),
            "templates/login.yaml": KEPT_PASSWORD,
        }
    )
    scratch.publish({"templates/a.yaml": claim("data")})
    scaled = annotated(charts.deleting_claims("scaled"), {"kube-addons/removal": "destroy"})
    scaled["spec"] |= {
        "replicas": 2,
        "persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete", "whenScaled": "Delete"},
    }

    def app(**values):
        others = manifests([claim("declared"), scaled]), scratch.app(removal=RemovalPolicy.DESTROY)
        return together(shop.app(values={"kept": True, **values}), *others)

    rig.apply(app(owner=True))
    writes = [resource for _, resource, _ in rig.writes()]
    assert writes.index("validatingadmissionpolicybindings") < writes.index("persistentvolumeclaims")
    first, password = rig.get("database", "first", "shop"), rig.secret("login", "shop")
    rig.apply_as("user", shop.thing("Database", "theirs", "shop"), claim("by-hand", "shop"))
    rig.apply_as(
        "operator",
        owned(claim("direct"), first),
        owned(charts.deleting_claims("logs"), first),
        owned(claim("of-theirs"), rig.get("database", "theirs", "shop")),
    )
    rig.kubectl("create", "clusterrolebinding", "operator", "--clusterrole=edit", "--serviceaccount=operators:database")
    eventually(
        lambda: (rig.get("pvc", "storage-logs-0", "shop") or {"metadata": {}})["metadata"].get("ownerReferences")
    )

    message = eventually(lambda: refusal(rig, "declared", "default"))
    guarded = {name for name in rig.names("pvc", "shop") if "removal policy RETAIN" in refusal(rig, name, "shop")}
    assert guarded == {"data", "direct", "storage-db-0", "storage-logs-0"}
    assert [refusal(rig, "data", "scratch"), refusal(rig, "direct", "shop", OPERATOR)] == ["", ""]
    assert "RETAIN" in refusal(rig, "data", "shop", OPERATOR)
    assert (run_printed(rig, message), refusal(rig, "declared", "default")) == (1, "")
    rig.kubectl("scale", "statefulset", "scaled", "--replicas=1")
    eventually(lambda: rig.get("pvc", "storage-scaled-1", "default") is None)

    # The owner leaves the chart, and the policy goes on knowing it.
    rig.deploy(app())
    eventually(lambda: rig.get("statefulset", "logs", "shop") is None)
    assert "RETAIN" in refusal(rig, "direct", "shop")

    rig.workspace.destroy()
    eventually(lambda: rig.names("pvc", "default") == ["declared"] and not rig.names("pvc", "scratch"))
    assert set(lasting(rig, "shop")) == {*guarded, "by-hand", "of-theirs"}
    # The password outlasts the release, as its claim does. A new state finds the marks of the old one.
    rig.apply(shop.app(values={"kept": True}))
    assert (rig.secret("login", "shop"), "RETAIN" in refusal(rig, "direct", "shop")) == (password, True)
    rig.kubectl("delete", "namespace", "shop", "--wait=false")
    eventually(lambda: not rig.names("pvc", "shop"))


@slow
def test_an_uninstall_that_would_delete_a_claim_stops_or_is_refused_and_the_printed_steps_finish_it(rig):
    shop, hiding = Chart(rig), Chart(rig, "hiding")
    policy = samples.dump([annotated(claim("data"), {"POLICY": "keep"})])
    archive = shop.publish({"templates/a.yaml": policy.replace("POLICY", '{{ .Values.policy | default "none" }}')})
    # Synth cannot see this claim.
    hidden = (
        '{{- if .Capabilities.APIVersions.Has "apps/v1/Deployment" }}\n' + samples.dump([claim("data")]) + "{{- end }}"
    )
    hiding.publish({"templates/a.yaml": hidden})
    rig.apply(together(shop.app(values={"policy": "helm.sh/resource-policy"}), hiding.app()))
    rig.workspace.run(
        "plan", "-destroy", "-out=plan", "-refresh=false", "-target=helm_release.cluster__Release__shop__shop"
    )
    rig.sandbox.run("helm", "upgrade", "shop", archive, "--namespace=shop", "--reset-values")
    before = rig.uids("pvc")
    eventually(lambda: refusal(rig, "data", "shop"))

    assert "failed to delete release" in failure(rig.workspace.run, "apply", "plan")
    assert "kube-addons repair shop/shop --keep-claims" in unready(rig)["Helm release shop/shop"]
    message = failure(rig.workspace.destroy)
    for name in ("shop", "hiding"):
        assert f"core/PersistentVolumeClaim/{name}/data with the release {name}/{name}" in message
    assert run_printed(rig, message) == 2
    rig.workspace.destroy()
    assert (rig.uids("pvc"), rig.names("secrets"), lasting(rig, "shop")) == (before, [], ["data"])
