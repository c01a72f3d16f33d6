"""What a new install gets once: ExternalDNS's marks, and the password of Velero's file backups."""

import json

import pytest

from kube_addons import DnsProvider, ExternalDns, HelmChart, Velero

from ..support import charts, samples
from ..support.catalogue import ON_PREMISES
from ..support.commands import unready
from ..support.edits import failure
from ..support.marks import slow
from ..support.releases import load_released

DNS = """
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns, labels: {app.kubernetes.io/instance: "{{ .Release.Name }}"}}
spec:
  selector: {matchLabels: {app: dns}}
  template:
    metadata: {labels: {app: dns}}
    spec:
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
      - name: main
        image: example.com/dns:1
        securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        args:
        - --txt-owner-id={{ .Values.txtOwnerId }}
        {{- with .Values.txtPrefix }}
        - --txt-prefix={{ . }}
        {{- end }}
"""


@slow
@pytest.mark.long
def test_a_new_external_dns_gets_marks_of_its_own_and_a_running_one_keeps_its(rig, tmp_path):
    charts.write(tmp_path, "external-dns", {"templates/dns.yaml": DNS})
    given = f"chart=HelmChart.local({str(tmp_path)!r}), provider=DnsProvider.route53()"
    source = f"ExternalDns(stack, 'dns', cluster=cluster, {given})"

    def app(**options):
        chart = HelmChart.local(tmp_path)
        return lambda stack, cluster: ExternalDns(
            stack, "dns", cluster=cluster, chart=chart, provider=DnsProvider.route53(), **options
        )

    def arguments(namespace):
        return rig.get("deployment", "dns", namespace)["spec"]["template"]["spec"]["containers"][0]["args"]

    load_released(rig, source, "0.3.0").apply()
    rig.deploy(app())
    assert arguments("external-dns") == ["--txt-owner-id=test.cluster"]
    # The state remembers them, with no Deployment to read them from.
    rig.apply(app(namespace="moved"))
    assert arguments("moved") == ["--txt-owner-id=test.cluster"]
    assert 'txt_prefix of dns from "" to "a-"' in failure(rig.load(app(namespace="moved", txt_prefix="a-")).plan)

    rig.lose_state()
    rig.deploy(app(namespace="new"))
    uid = rig.get("namespace", "kube-system")["metadata"]["uid"]
    assert arguments("new") == [f"--txt-owner-id=test.cluster.{uid[:8]}", "--txt-prefix=_external-dns-%{record_type}."]


@slow
@pytest.mark.long
def test_veleros_password_outlasts_its_backups_and_status_names_each_volume_that_has_none(rig, tmp_path):
    kinds = {"BackupStorageLocation": None, "Schedule": None, "BackupRepository": "backuprepositories"}
    contents = {f"crds/{kind}.yaml": samples.crd(kind, "velero.io", plural=plural) for kind, plural in kinds.items()}
    charts.write(
        tmp_path, "velero", {**contents, "templates/agent.yaml": samples.workload("node-agent", kind="DaemonSet")}
    )

    def app(**options):
        chart = HelmChart.local(tmp_path)
        return lambda stack, cluster: Velero(
            stack, "backups", cluster=cluster, chart=chart, location=ON_PREMISES, **options
        )

    def password():
        return rig.secret("velero-repo-credentials", "velero")["repository-password"]

    output = rig.deploy(app(skip_storage_classes=["scratch"]))
    generated = rig.workspace.outputs()["backups_repository_password"]
    assert (password(), len(generated), generated in output) == (generated, 40, False)

    mounted = samples.workload("user", "default")
    volumes = [{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in ("saved", "local")]
    mounted["spec"]["template"]["spec"]["volumes"] = volumes
    size = {"accessModes": ["ReadWriteOnce"], "capacity": {"storage": charts.CLAIM["resources"]["requests"]["storage"]}}
    for name in ("saved", "unused", "scratch", "local"):
        kind = {"storageClassName": name}
        source = {"hostPath": {"path": "/a"}} if name == "local" else {"csi": {"driver": "a.io", "volumeHandle": name}}
        volume = samples.thing("v1", "PersistentVolume", name, spec=size | kind | source)
        # A claim that names no volume may get a new one from the sandbox's provisioner first.
        wanted = charts.CLAIM | kind | {"volumeName": name}
        claim = samples.thing("v1", "PersistentVolumeClaim", name, "default", spec=wanted)
        rig.apply_as("team", volume, claim)
    rig.apply_as("team", mounted)
    rig.kubectl("wait", "--for=jsonpath={.status.phase}=Bound", "pvc", "--all", "--timeout=120s")
    rig.kubectl("rollout", "status", "deployment/user")
    unavailable = json.dumps({"status": {"phase": "Unavailable"}})
    rig.kubectl("patch", "backupstoragelocation", "default", "-n", "velero", "--type=merge", "-p", unavailable)
    found = {
        subject: message.partition(". ")[0].removeprefix("No backup has its data, ")
        for subject, message in unready(rig).items()
    }
    assert found == {
        "BackupStorageLocation velero/default": "It is Unavailable.",
        "Schedule velero/daily": "Velero has not reported on it yet.",
        "PersistentVolumeClaim default/local": "since Velero copies no files of a hostPath volume",
        "PersistentVolumeClaim default/unused": "since files are copied only while a running Pod mounts them",
    }

    rig.apply_as("velero", samples.thing("velero.io/v1", "BackupRepository", "shop", "velero"))
    message = failure(rig.load(app(repository_password="another")).plan)
    assert 'accept_changes={"repository_password": "given"}' in message
    rig.load(app(repository_password="another", accept_changes={"repository_password": "given"})).plan()
    rig.deploy(app(repository_password=False))
    assert password() == generated
    # This is also where an install of an earlier release stands, whose state has no password.
    assert "pass repository_password=False" in failure(rig.load(app()).plan)
