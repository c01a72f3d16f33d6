"""What goes wrong with a Helm release, in Calico as in any other."""

import re
import shlex
import subprocess

import pytest
from cdktf import TerraformOutput

from kube_addons import Calico, HelmChart, HelmOptions
from kube_addons.sandbox import rehearse
from kube_addons.sandbox._controllers import HOLD_ANNOTATION
from kube_addons.sandbox._processes import spawned

from ..support import charts, samples
from ..support.apps import PROJECT, set_variables, synth_to, variable
from ..support.edits import failure
from ..support.rig import eventually

WEB = samples.dump([samples.workload("web", annotations={"ANNOTATION": "a"})])
DOOR = samples.dump([charts.annotated(samples.load_balancer("door"), {HOLD_ANNOTATION: "true"})])
CONTENTS = {
    "templates/door.yaml": DOOR.replace("LoadBalancer", '{{ .Values.type | default "ClusterIP" }}'),
    "templates/web.yaml": WEB.replace("ANNOTATION", '{{ .Values.annotation | default "none" }}'),
    "templates/NOTES.txt": "The password is {{ .Values.password }}.",
}
IMPATIENT = HelmOptions(timeout_seconds=1)
NEVER_READY = {"type": "LoadBalancer"}


def calico(**options):
    chart = HelmChart.repository(charts.REPOSITORY, "shop")
    defaults = {"version": "1.0.0", "namespace": "shop", "release_name": "shop", "manage_crds": False}
    return lambda stack, cluster: Calico(stack, "shop", cluster=cluster, chart=chart, **defaults | options)


either = pytest.mark.parametrize("addon", [charts.shop, calico], ids=["HelmRelease", "Calico"])


@either
def test_a_failed_install_or_upgrade_is_mended_by_applying_again_and_uninstalls_nothing(rig, addon):
    charts.publish(rig, CONTENTS)
    assert "deadline exceeded" in failure(rig.load(addon(values=NEVER_READY, helm=IMPATIENT)).apply)
    before = rig.uids("deployments")
    rig.load(addon(values={"a": 1})).apply()

    assert "deadline exceeded" in failure(rig.load(addon(values=NEVER_READY, helm=IMPATIENT)).apply)
    # A listed limit: the first apply of the old values reports a failure, though it has done its work.
    assert "inconsistent result" in failure(rig.load(addon(values={"a": 1})).apply)
    assert rig.get("service", "door", "shop")["spec"]["type"] == "ClusterIP"
    rig.deploy(addon(values={"a": 1}))
    assert rig.uids("deployments") == before


@pytest.mark.parametrize("installed", [False, True], ids=["install", "upgrade"])
def test_the_documented_command_frees_a_release_whose_apply_was_killed(rig, installed):
    charts.publish(rig, CONTENTS)
    if installed:
        rig.load(charts.shop()).apply()
    workspace = rig.load(charts.shop(values=NEVER_READY))
    options = {"cwd": workspace.folder, "env": workspace.environment, "stdout": subprocess.DEVNULL}
    # The end of the block kills Terraform and its providers.
    with spawned(["terraform", "apply", "-auto-approve", "-lock=false"], **options):
        eventually(lambda: rig.items("deployments") and "LoadBalancer" in rig.kubectl("get", "services", "-A"))
    before = rig.uids("deployments")
    assert "is in progress" in failure(rig.load(charts.shop(values={"a": 1})).apply)

    command = re.search(r"kubectl delete secret .*", (PROJECT / "docs/helm.md").read_text())[0]
    rig.sandbox.run(*shlex.split(re.sub("<namespace>|<release>", "shop", command)))
    rig.deploy(charts.shop(values={"a": 1}))
    assert rig.uids("deployments") == before


def test_the_documented_flag_mends_a_rollback_a_failed_upgrade_and_a_deletion(rig):
    charts.publish(rig, CONTENTS)
    for value in ("old", "new"):
        rig.load(charts.shop(values={"annotation": value})).apply()
    rig.sandbox.run("helm", "rollback", "shop", "--namespace=shop")
    failing = charts.shop(values={**NEVER_READY, "annotation": "old"}, helm=IMPATIENT)
    assert "deadline exceeded" in failure(rig.load(failing).apply)
    rig.load(charts.shop(values={"annotation": "new"}))
    rig.kubectl("delete", "configmap", "received", "--namespace=shop")
    flag = re.search(r"-replace=\S+_repair", (PROJECT / "docs/helm.md").read_text())[0]
    rig.workspace.apply(flag.replace("<id>", "shop"))
    assert rig.get("deployment", "web", "shop")["spec"]["template"]["metadata"]["annotations"] == {"new": "a"}
    assert rig.get("configmap", "received", "shop")
    rig.assert_settled()


@either
def test_take_over_adopts_what_a_manifest_installed(rig, addon):
    charts.publish(rig, CONTENTS)
    rig.apply_as("kubectl", samples.namespace("shop"), samples.workload("web", "shop"))
    before = rig.uids("deployments,namespaces")
    assert "invalid ownership metadata" in failure(rig.load(addon()).apply)
    rig.deploy(addon(take_over=True))
    assert rig.uids("deployments,namespaces") == before


@pytest.mark.parametrize(("addon", "tofu"), [(charts.shop, True), (calico, False)], ids=["HelmRelease", "Calico"])
def test_notes_that_repeat_a_sensitive_value_are_never_printed(rig, addon, tofu):
    rig.start_over(tofu=tofu)
    charts.publish(rig, CONTENTS)

    def app(stack, cluster):
        addon(values={"password": variable(stack, "password", sensitive=True)})(stack, cluster)

    printed = []
    for password in ("first-secret", "second-secret"):
        set_variables(rig.workspace, password=password)
        printed.append(rig.load(app).apply())
    assert "The password is second-secret" in rig.state()
    printed += [rig.workspace.run("show"), rig.workspace.destroy()]
    assert [line for line in "".join(printed).splitlines() if "-secret" in line] == []


def test_the_metadata_of_a_release_with_no_sensitive_value_can_be_an_output(rig):
    charts.publish(rig, CONTENTS)

    def app(stack, cluster):
        release = calico(values={"password": variable(stack, "password")})(stack, cluster).release
        TerraformOutput(stack, "notes", value=release.metadata.notes)

    set_variables(rig.workspace, password="public")
    rig.load(app).apply()
    assert rig.workspace.outputs() == {"notes": "The password is public."}


def test_calico_warns_of_what_its_chart_lets_helm_delete_and_still_deploys(rig):
    charts.publish(rig, {"templates/crd.yaml": charts.crd("Widget")})
    printed = " ".join(rig.deploy(calico()).split())
    assert "The chart of shop holds apiextensions.k8s.io/CustomResourceDefinition/widgets.example.com" in printed


def test_a_rehearsal_fails_if_helm_is_content_with_a_deployment_whose_pods_are_refused(tmp_path):
    tolerant = samples.workload("web", strategy={"rollingUpdate": {"maxUnavailable": 1}})
    (tmp_path / "shop.tgz").write_bytes(charts.archive("shop", "1.0.0", {"templates/web.yaml": tolerant}))
    app = charts.shop(chart=HelmChart.local(tmp_path / "shop.tgz"), pod_security="restricted")
    ((problem,),) = [stack.problems for stack in rehearse(synth_to(tmp_path / "out", app)).stacks]
    assert re.match("The Deployment shop/web gets no Pod: .* violates PodSecurity", problem)
