"""What goes wrong with a Helm release, in Calico as in any other."""

import re
import shlex
import subprocess

import pytest
from cdktf import TerraformOutput

from kube_addons import Calico, Cluster, HelmChart, HelmOptions
from kube_addons.sandbox import rehearse
from kube_addons.sandbox._controllers import HOLD_ANNOTATION
from kube_addons.sandbox._processes import spawned

from ..support import charts, samples
from ..support.apps import PROJECT, set_variables, synth_to, together, variable
from ..support.charts import Chart
from ..support.edits import about, failure
from ..support.repeats import repeated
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


def release(chart, **options):
    return chart.app(**options)


def calico(chart, **options):
    """A cluster has one Calico, so each gets a Cluster construct of its own."""
    location = {"chart": HelmChart.repository(charts.REPOSITORY, chart.name), "version": "1.0.0"}
    options = {**location, "namespace": chart.name, "release_name": chart.name, "manage_crds": False, **options}
    return lambda stack, _: Calico(
        stack, chart.name, cluster=Cluster.from_kubeconfig(stack, f"{chart.name}-cluster"), **options
    )


def published(rig, *names):
    made = [Chart(rig, name) for name in names]
    for chart in made:
        chart.publish(CONTENTS)
    return made


@pytest.mark.parametrize("addon", [release, repeated(calico)])
def test_a_failed_install_upgrade_or_take_over_and_a_rollback_are_mended_and_uninstall_nothing(rig, addon):
    failed, rolled, taken = published(rig, "failed", "rolled", "taken")
    rig.apply_as("kubectl", samples.namespace("taken"), samples.workload("web", "taken"))
    never_ready = addon(failed, values=NEVER_READY, helm=IMPATIENT)
    old, new = (rolled.app(values={"annotation": value}) for value in ("old", "new"))
    mended, adopted = addon(failed, values={"a": 1}), addon(taken, take_over=True)

    message = failure(rig.load(together(never_ready, old, addon(taken))).apply)
    assert "deadline exceeded" in about("failed", message)
    assert "invalid ownership metadata" in about("taken", message)
    before = rig.uids("deployments,namespaces")
    rig.apply(together(mended, new, adopted))

    rig.sandbox.run("helm", "rollback", "rolled", "--namespace=rolled")
    failing = rolled.app(values={**NEVER_READY, "annotation": "old"}, helm=IMPATIENT)
    message = failure(rig.load(together(never_ready, failing, adopted)).apply)
    assert ["deadline exceeded" in about(name, message) for name in ("failed", "rolled")] == [True, True]

    # The documented flag mends a rollback, a failed upgrade and a deletion.
    rig.kubectl("delete", "configmap", "received", "--namespace=rolled")
    flag = re.search(r"-replace=\S+_repair", (PROJECT / "docs/helm.md").read_text())[0]
    flag = re.sub(r"<\w+>", "rolled", flag.replace("<cluster>", "cluster"))
    message = failure(rig.load(together(mended, new, adopted)).apply, flag)
    assert rig.get("deployment", "web", "rolled")["spec"]["template"]["metadata"]["annotations"] == {"new": "a"}
    assert (about("rolled", message), rolled.received()) == ("", {"annotation": "new"})
    # A listed limit: without it, the first apply of the old values reports a failure, though it has done its work.
    assert "inconsistent result" in about("failed", message)
    assert rig.get("service", "door", "failed")["spec"]["type"] == "ClusterIP"
    rig.deploy(together(mended, new, adopted))
    assert rig.uids("deployments,namespaces") == before


def test_the_documented_command_frees_a_release_whose_install_or_upgrade_was_killed(rig):
    both = published(rig, "upgraded", "installed")
    rig.apply(both[0].app())
    workspace = rig.load(together(*(chart.app(values=NEVER_READY) for chart in both)))
    options = {"cwd": workspace.folder, "env": workspace.environment, "stdout": subprocess.DEVNULL}

    def are_waiting():
        doors = [item for item in rig.items("services") if item["spec"]["type"] == "LoadBalancer"]
        return (len(rig.items("deployments")), len(doors)) == (2, 2)

    # The end of the block kills Terraform and its providers.
    with spawned(["terraform", "apply", "-auto-approve", "-lock=false"], **options):
        eventually(are_waiting)
    before, mended = rig.uids("deployments"), together(*(chart.app(values={"a": 1}) for chart in both))
    message = failure(rig.load(mended).apply)

    command = re.search(r"kubectl delete secret .*", (PROJECT / "docs/helm.md").read_text())[0]
    for chart in both:
        assert "is in progress" in about(chart.name, message)
        rig.sandbox.run(*shlex.split(re.sub("<namespace>|<release>", chart.name, command)))
    rig.deploy(mended)
    assert rig.uids("deployments") == before


def test_calico_warns_of_what_helm_could_delete_and_its_notes_are_an_output_only_if_no_value_is_sensitive(rig):
    public, private = published(rig, "public", "private")
    public.publish({**CONTENTS, "templates/crd.yaml": public.crd("Widget")})

    def app(stack, cluster):
        calico(private, values={"password": variable(stack, "hidden", sensitive=True)})(stack, cluster)
        made = calico(public, values={"password": variable(stack, "password")})(stack, cluster)
        TerraformOutput(stack, "notes", value=made.release.metadata.notes)

    printed = ""
    for hidden in ("first-secret", "second-secret"):
        set_variables(rig.workspace, password="public", hidden=hidden)
        printed += rig.apply(app)
    rig.assert_settled()
    assert rig.workspace.outputs() == {"notes": "The password is public."}
    warning = "The chart of public holds apiextensions.k8s.io/CustomResourceDefinition/widgets.public.example.com"
    assert warning in " ".join(printed.split())
    assert "The password is second-secret" in rig.state()
    printed += rig.workspace.run("show") + rig.workspace.destroy()
    assert [line for line in printed.splitlines() if "-secret" in line] == []


@pytest.mark.usefixtures("on_shared_control_plane")
def test_a_rehearsal_fails_if_helm_is_content_with_a_deployment_whose_pods_are_refused(tmp_path):
    tolerant = samples.workload("web", strategy={"rollingUpdate": {"maxUnavailable": 1}})
    (tmp_path / "shop.tgz").write_bytes(charts.archive("shop", "1.0.0", {"templates/web.yaml": tolerant}))
    app = Chart().app(chart=HelmChart.local(tmp_path / "shop.tgz"), pod_security="restricted")
    ((problem,),) = [stack.problems for stack in rehearse(synth_to(tmp_path / "out", app)).stacks]
    assert re.match("The Deployment shop/web gets no Pod: .* violates PodSecurity", problem)
