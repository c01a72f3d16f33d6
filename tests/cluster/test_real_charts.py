"""Whole upstream charts, each from its first deploy to its destroy."""

import pytest

from kube_addons import Calico, HelmChart, HelmRelease, ManifestSource

from ..support import samples
from ..support.commands import diff_of_saved, entries_in, live_diff, unready
from ..support.marks import extra_case, slow

CHARTS = {
    "argo-cd": ("9.7.1", "crds.install", {}),
    "aws-ebs-csi-driver": ("2.64.0", (), {}),
    "aws-efs-csi-driver": ("4.4.1", (), {}),
    "aws-load-balancer-controller": ("3.5.0", (), {"clusterName": "test"}),
    "cert-manager": ("v1.21.1", "crds.enabled", {}),
    "cilium": ("1.20.0", (), {"secretsNamespaceAnnotations": {"helm.sh/resource-policy": "keep"}}),
    "cluster-autoscaler": ("9.59.0", (), {"autoDiscovery": {"clusterName": "test"}}),
    "external-dns": ("1.21.1", (), {}),
    "external-secrets": ("2.9.0", "installCRDs", {}),
    "fluent-bit-collector": ("1.1.1", (), {}),
    "karpenter": ("1.14.1", (), {"settings": {"clusterName": "test"}}),
    "keda": ("2.20.2", "crds.install", {}),
    "kube-prometheus-stack": ("88.5.3", (), {}),
    "kyverno": ("3.9.0", "crds.install", {}),
    "metallb": ("0.16.1", ["crds.enabled", "frr-k8s.crds.enabled"], {}),
    "metrics-server": ("3.13.1", (), {}),
    "reloader": ("2.2.16", (), {}),
    "tigera-operator": ("v3.32.1", (), {}),
    "traefik": ("41.3.0", (), {}),
    "velero": ("12.1.0", (), {"backupsEnabled": False, "snapshotsEnabled": False}),
}
KINDS = ("ClusterRole", "ConfigMap", "DaemonSet", "Deployment", "Role", "Secret", "Service", "StatefulSet")
# No controller runs in the sandbox, so these are rightly not ready.
NEVER_REPORTED = ("APIService ", "Prometheus ", "Alertmanager ", "TigeraStatus ")


def app(name, version):
    (archive,) = samples.shared("upstream/mirror").rglob(f"{name}-{version}.tgz")
    options = {"chart": HelmChart.local(archive), "values": CHARTS[name][2]}
    if name == "tigera-operator":
        crds = ManifestSource.file(samples.shared(f"upstream/calico/{version}/operator-crds.yaml"))
        return lambda stack, cluster: Calico(stack, name, cluster=cluster, crds=crds, **options)
    options |= {"namespace": name, "crd_switch": CHARTS[name][1]}
    return lambda stack, cluster: HelmRelease(stack, name, cluster=cluster, **options)


@slow
@pytest.mark.long
@pytest.mark.parametrize("name", [name if name == "cert-manager" else extra_case(name) for name in CHARTS])
def test_it_applies_settles_shows_a_true_diff_and_status_and_leaves_its_crds(rig, name):
    rig.apply(app(name, CHARTS[name][0]))
    result = live_diff(rig, "--format=json", "--detailed-exitcode")
    assert (entries_in(result), result.returncode) == ({}, 0)
    assert [subject for subject in unready(rig) if not subject.startswith(NEVER_REPORTED)] == []
    if name == "argo-cd":
        upgrade_argo_cd(rig)

    crds, held = rig.uids("crds"), of_the_release(rig, name)
    rig.workspace.run("plan", "-destroy", "-out=plan")
    foretold = entries_in(diff_of_saved(rig, "--format=json"))
    rig.workspace.run("apply", "plan")
    gone = held.keys() - of_the_release(rig, name).keys()
    named = {(kind, place.rpartition("/")[2]) for action, kind, place in foretold if action == "deleted"}
    assert {(kind, name) for kind, _, name in gone} == {item for item in named if item[0] in KINDS}
    assert (rig.uids("crds"), dict(named).keys().isdisjoint({"DaemonSet", "Deployment"})) == (crds, False)


def of_the_release(rig, release):
    """By kind, namespace and name, the objects of the usual kinds that the release has."""
    found = {}
    for item in rig.items(",".join(KINDS)):
        metadata = item["metadata"]
        if (
            metadata.get("annotations", {}).get("meta.helm.sh/release-name") == release
            and "deletionTimestamp" not in metadata
        ):
            found[item["kind"], metadata.get("namespace"), metadata["name"]] = item
    return found


def upgrade_argo_cd(rig):
    before = of_the_release(rig, "argo-cd")
    rig.load(app("argo-cd", "10.1.1"))
    foretold = entries_in(live_diff(rig, "--format=json", "--full"))
    rig.workspace.run("apply", "plan")
    rig.assert_settled()
    after = of_the_release(rig, "argo-cd")
    changed = {key for key in before if after[key]["metadata"]["labels"] != before[key]["metadata"]["labels"]}
    assert {(kind, name) for kind, _, name in changed} == {
        (kind, name.rpartition("/")[2]) for action, kind, name in foretold if action == "changed" and kind in KINDS
    }
    created = sorted(name.rpartition("/")[2] for action, _, name in foretold if action == "created")
    assert created == rig.names("networkpolicies", "argo-cd") != []
    fields = {
        field["path"]: field["after"]
        for field in foretold["changed", "Deployment", "argo-cd/argo-cd-argocd-server"]["fields"]
    }
    live = after["Deployment", "argo-cd", "argo-cd-argocd-server"]["metadata"]["labels"]["helm.sh/chart"]
    assert fields['metadata.labels["helm.sh/chart"]'] == f'"{live}"'
