"""The apply after one that failed or was killed."""

import json
import os
import re
import signal
import subprocess
import threading

import pytest

from kube_addons import HelmOperator
from kube_addons.sandbox import TerraformError
from kube_addons.sandbox._http import Response
from kube_addons.sandbox._processes import spawned

from ..support import samples
from ..support.apps import manifests
from ..support.edits import failure
from ..support.flux import BareFlux
from ..support.marks import slow
from ..support.rig import eventually

RETAIN = {"kube-addons/removal": "retain"}


def kill_at(rig, reached):
    command = ["terraform", "apply", "-auto-approve"]
    with spawned(
        command, cwd=rig.workspace.folder, env=rig.workspace.environment, stdout=subprocess.DEVNULL
    ) as process:

        def holds_while_stopped():
            """Terraform empties the state file before each write, so it must stand still from the check to the kill."""
            process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            return reached() or process.send_signal(signal.SIGCONT)

        eventually(lambda: reached() and holds_while_stopped())
        os.killpg(process.pid, signal.SIGKILL)


def is_waiting(rig, workloads, *records):
    state = rig.state() if (rig.workspace.folder / "terraform.tfstate").exists() else ""
    resources = json.loads(state)["resources"] if state.endswith("\n}\n") else []
    has_records = all(f'___{name}"' in state for name in records)
    return (
        has_records
        and sum("__Deployment__" in item["name"] and "___" not in item["name"] for item in resources) == workloads
    )


def allow_pods(rig, namespace, count):
    quota = samples.thing("v1", "ResourceQuota", "hold", namespace, spec={"hard": {"pods": str(count)}})
    rig.apply_as("test", samples.namespace(namespace), quota)


@pytest.mark.own_control_plane
def test_a_failed_update_is_tried_again(rig):
    rig.apply(manifests([samples.config_map("settings", mode="old")]))
    rig.load(manifests([samples.config_map("settings", mode="new")])).plan()
    with rig.sandbox.cluster.outage(), pytest.raises(TerraformError, match="connection refused"):
        rig.workspace.run("apply", "plan")
    rig.workspace.apply()
    rig.assert_settled()
    assert rig.get("configmap", "settings", "default")["data"] == {"mode": "new"}


@pytest.mark.local_state
@slow
def test_a_bootstrap_converges_after_a_failing_git_host_and_a_killed_terraform(rig):
    rig.load(BareFlux(rig, "flux-system").app(rig.repository(create=True), id="flux", wait=True))
    held, killed = threading.Event(), threading.Event()

    def hold_after_creation(request):
        if request.method == "PATCH":
            held.set()
            killed.wait()

    def all_else_is_recorded():
        state = rig.state()
        names = ("branch_name", "first_branch", "key", "path")
        return state.endswith("\n}\n") and all(f'___{name}"' in state for name in names)

    rig.git.intercept = hold_after_creation
    kill_at(rig, lambda: held.is_set() and all_else_is_recorded())
    killed.set()
    assert rig.git.find("gitops")
    assert "github_repository.cluster__Flux" not in rig.workspace.run("state list")
    rig.git.intercept = lambda request: (
        Response(502, {"message": "Bad Gateway"}) if request.method == "PUT" and "sync" in request.path else None
    )
    with pytest.raises(TerraformError, match="502"):
        rig.workspace.apply()
    rig.git.intercept = lambda request: None

    allow_pods(rig, "flux-system", 0)
    kill_at(rig, lambda: is_waiting(rig, 2))
    assert "___within_progress_deadline" not in rig.workspace.run("state list")
    allow_pods(rig, "flux-system", 10)

    rig.workspace.apply()
    rig.assert_settled()
    rig.assert_git_matches_cluster(rig.clone().path / "clusters/test/flux-system")
    assert (len(rig.git.repositories), len(rig.git.find("gitops").deploy_keys), rig.deleted()) == (1, 1, [])


@pytest.mark.local_state
def test_a_helm_operator_converges_after_a_kill_and_is_adopted_after_a_lost_state(rig):
    def operator(**options):
        return lambda stack, cluster: HelmOperator(stack, "operator", cluster=cluster, manage_crds=False, **options)

    allow_pods(rig, "flux", 0)
    rig.load(operator())
    kill_at(rig, lambda: is_waiting(rig, 1, "owner_check", "replacement_check", "upgrade"))
    allow_pods(rig, "flux", 10)
    before = rig.uids("deployments")

    rig.apply(operator())

    rig.lose_state()
    rig.deploy(operator())
    assert (rig.uids("deployments"), rig.deleted()) == (before, [])


@pytest.mark.usefixtures("engine")
@slow
def test_a_plan_that_would_replace_a_tainted_object_stops_and_both_ways_out_work(rig):
    address = "kubectl_manifest.cluster__ConfigMap__settings"
    rig.apply(manifests([samples.config_map("settings")]))
    rig.workspace.run("taint", address)
    # Terraform would delete it by the settings in the state, also if the app keeps it from now on.
    kept = {**samples.config_map("settings"), "metadata": {"name": "settings", "annotations": RETAIN}}
    assert "run `terraform untaint`" in failure(rig.load(manifests([kept])).plan)
    message = failure(rig.load(manifests([samples.config_map("settings")])).plan)
    assert "run `terraform untaint`" in message
    rig.workspace.run("untaint", address)
    rig.assert_settled()
    # A first deploy that is interrupted has not made the guard's records yet.
    rig.workspace.run(
        "state rm", *(f"terraform_data.cluster___{id}" for id in ("last_replacement", "replacement_check"))
    )
    rig.workspace.run("taint", address)
    assert "run `terraform untaint`" in failure(rig.workspace.plan)
    rig.workspace.apply(re.search(r"-replace=\S+\w", message)[0])
    assert rig.deleted() == [("configmaps", "settings")]
    rig.assert_settled()
