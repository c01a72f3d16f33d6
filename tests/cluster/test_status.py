"""`kube-addons status`, and the waits for a first sync or for the network."""

import json
import os
import re
import subprocess
import threading
from unittest import mock

import pytest
from cdktf import LocalBackend

from kube_addons import (
    Calico,
    Cluster,
    ConfigSync,
    ExecPlugin,
    Flux,
    FluxInstall,
    FluxObject,
    HelmOperator,
    Manifests,
    ManifestSource,
    WriteOnly,
)
from kube_addons._commands.status.render import as_json, as_text
from kube_addons._commands.status.watch import _readers
from kube_addons._stacks.stack import find_stacks
from kube_addons._stacks.terraform import Terraform
from kube_addons.sandbox._controllers import HOLD_ANNOTATION

from ..support import samples
from ..support.apps import documents, late, synth_to, variable
from ..support.charts import Chart
from ..support.commands import kube_addons
from ..support.docs import assert_shown
from ..support.edits import failure
from ..support.flux import BareFlux, real_crds
from ..support.marks import extra, on_real_and_own_files, slow
from ..support.rig import eventually

INSTALL = FluxInstall(components=["source-controller", "kustomize-controller"], network_policy=False)


@pytest.fixture(autouse=True)
def played_statuses(services):
    services.play_statuses(services.cluster)
    tigera_status = with_status(
        samples.crd("TigeraStatus", "operator.tigera.io", scope="Cluster", plural="tigerastatuses")
    )
    root_sync = with_status(samples.crd("RootSync", "configsync.gke.io", versions=("v1beta1",)))
    samples.serve_upstream(services.mirror)
    services.mirror.add(
        samples.CALICO_CRDS_URL.format("v3.32.1"), samples.dump([*samples.calico_crds(), tigera_status])
    )
    services.mirror.add(
        samples.CONFIG_SYNC_URL, samples.dump(samples.operator_manifest("reconciler-manager", root_sync))
    )


def with_status(crd):
    crd["spec"]["versions"][0]["subresources"] = {"status": {}}
    return crd


def deploy(rig, folder, build, *, name="test", apply=True):
    """With the stack's own local state, as `cdktf deploy` has it."""

    def with_state(stack, cluster):
        LocalBackend(stack, path=str(folder.parent / f"{name}.tfstate"))
        build(stack, cluster)

    stack = synth_to(folder, with_state, name=name)
    for command in (["init"], ["apply", "-auto-approve"]) if apply else ():
        result = subprocess.run(
            ["terraform", *command, "-no-color"],
            cwd=stack,
            env=rig.workspace.environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
    return stack


def status(rig, stack, *flags):
    """The exit code, and by add-on what is not ready."""
    result = kube_addons("status", stack, "--format=json", *flags, env=rig.workspace.environment)
    assert result.stdout, result.stderr
    assert rig.cluster.api.token not in result.stdout + result.stderr
    return result.returncode, unready_in(result.stdout)


def unready_in(report):
    unready = {
        addon["name"]: {item["subject"]: item["message"] for item in addon["findings"] if not item["ready"]}
        for addon in json.loads(report)["addons"]
    }
    return {name: found for name, found in unready.items() if found}


def watcher(rig, folder):
    """Has Terraform read the state once, as `status --wait` does. Each call of the result then reads the cluster."""
    with mock.patch.dict(os.environ, rig.workspace.environment):
        readers = _readers(*find_stacks(folder), Terraform("terraform"), rig.sandbox.new_folder("status"))
    return lambda: [status for read in readers for status in read()]


def test_it_follows_a_platform_through_what_goes_wrong_and_only_reads(rig, tmp_path):
    repository = rig.git.create("gitops")
    rig.mirror.add(samples.FLUX_URL.format("v2.8.8"), samples.dump(real_crds()))
    (shop := Chart(rig)).publish({"templates/web.yaml": samples.workload("web")})

    def app(stack, cluster):
        calico = Calico(stack, "calico", cluster=cluster, wait_for_network=True)
        options = {"cluster": cluster, "depends_on": [calico]}
        flux = Flux(stack, "flux", repository=rig.repository(), install=INSTALL, wait_for_sync=True, **options)
        apps = ManifestSource.objects([FluxObject.kustomization("apps", path="apps")])
        Manifests(stack, "apps", cluster=cluster, source=apps, depends_on=[flux])
        shop.app(depends_on=[calico])(stack, cluster)

    stack = deploy(rig, tmp_path / "out", app, name="production")
    rig.kubectl("delete", "deployment", "web", "-n", "shop")
    eventually(lambda: "not found" in json.dumps(rig.get("kustomization", "apps").get("status")))
    seen, state = len(rig.requests()), (tmp_path / "production.tfstate").read_bytes()
    look = watcher(rig, stack)
    text = as_text(look())
    assert {request["verb"] for request in rig.requests()[seen:]} == {"get", "list"}
    assert ((tmp_path / "production.tfstate").read_bytes(), [path.name for path in stack.parent.iterdir()]) == (
        state,
        ["production"],
    )
    text = text.replace(str(stack), "cdktf.out/stacks/production")
    assert_shown(
        "guides/pull-requests-and-tests.md",
        "kube-addons status",
        re.sub("sha1:[0-9a-f]{40}", "sha1:<commit>", f"{text}\n"),
    )

    rig.sandbox.run("helm", "rollback", "shop", "1", "-n", "shop")
    repository.commit("main", "apps/kustomization.yaml", b"resources: [missing.yaml]\n", "Break the apps")
    rig.kubectl("annotate", "installation", "default", f"{HOLD_ANNOTATION}=true")
    eventually(lambda: "missing.yaml" in json.dumps(rig.get("kustomization", "apps")["status"]))
    eventually(lambda: "Held back" in json.dumps(rig.get("tigerastatus", "calico")["status"]))
    unready = unready_in(as_json(look()))
    assert "installed it anew, and it is at revision 2" in unready["shop"]["Helm release shop/shop"]
    assert "The build failed" in unready["flux"]["Kustomization flux-system/apps"]
    assert unready["calico"]["TigeraStatus calico"].startswith("Degraded: Held back")

    repository.deploy_keys.clear()
    eventually(lambda: "Permission denied" in json.dumps(rig.get("gitrepository", "flux-system")["status"]))
    assert "Permission denied" in unready_in(as_json(look()))["flux"]["GitRepository flux-system/flux-system"]


@slow
def test_it_waits_for_a_rollout_needs_no_secret_and_is_misled_by_no_namesake_or_key_that_stands_twice(rig, tmp_path):
    twice = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: twice\n  labels:\n    a: b\n    a: b\n"
    (shop := Chart(rig)).publish({"templates/twice.yaml": twice})

    def app(stack, cluster):
        shop.app()(stack, cluster)
        namesakes = [samples.namespace("team"), samples.config_map("a"), samples.config_map("a", "team")]
        Manifests(stack, "namesakes", cluster=cluster, source=ManifestSource.objects(namesakes))
        held = samples.workload("web", annotations={HOLD_ANNOTATION: "true"})
        secret = samples.thing("v1", "Secret", "login", stringData={"a": WriteOnly.variable(stack, "a")})
        Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects([held, secret]), wait=False)
        HelmOperator(stack, "helm", cluster=cluster)
        ConfigSync(stack, "sync", cluster=cluster, repository="https://example.com/a", wait_for_sync=True)

    rig.workspace.environment["TF_VAR_a"] = "marker"
    stack = deploy(rig, tmp_path / "out", app)
    del rig.workspace.environment["TF_VAR_a"]
    assert status(rig, stack, "--wait=1s") == (1, {"m": {"Deployment default/web": "0 of 1 Pods are available."}})

    def release_once_it_is_watched():
        eventually(
            lambda: (
                sum(item["objectRef"].get("name") == "web" for item in rig.requests()[seen:] if "objectRef" in item)
                >= 2
            )
        )
        rig.kubectl("annotate", "pods", "--all", f"{HOLD_ANNOTATION}-")

    seen, thread = len(rig.requests()), threading.Thread(target=release_once_it_is_watched)
    thread.start()
    assert status(rig, stack, "--wait=4m") == (0, {})
    thread.join()

    rig.kubectl("annotate", "rootsync", "root-sync", "-n", "config-management-system", f"{HOLD_ANNOTATION}=true")
    rig.kubectl("delete", "crd", "helmreleases.helm.fluxcd.io")
    rig.kubectl("delete", "configmap", "a", "-n", "team")
    eventually(lambda: "Held back" in json.dumps(rig.items("rootsyncs")))
    unready = unready_in(as_json(watcher(rig, stack)()))
    assert {name: list(found) for name, found in unready.items()} == {
        "helm": ["CustomResourceDefinition helmreleases.helm.fluxcd.io"],
        "namesakes": ["ConfigMap team/a"],
        "sync": ["RootSync config-management-system/root-sync"],
    }


@extra
def test_each_way_to_a_cluster_works_and_one_that_is_down_hides_no_other(rig, tmp_path):
    api, other = rig.sandbox.cluster.api, rig.sandbox.add_cluster()
    credential = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "kind": "ExecCredential",
        "status": {"token": api.token},
    }

    def app(stack, _):
        access = {"host": late(stack, "host", api.url), "ca_certificate": api.ca_certificate}
        plugin = ExecPlugin(command="printenv", args=["Credential"], env={"Credential": json.dumps(credential)})
        clusters = {
            "token": Cluster.from_credentials(
                stack, "by-token", token=variable(stack, "bearer", sensitive=True), **access
            ),
            "exec": Cluster.from_credentials(stack, "by-exec", exec=plugin, **access),
            "gke": Cluster.from_gke(stack, "by-gke", project="acme", location="europe-west1", name="prod"),
            "down": Cluster.from_kubeconfig(stack, "by-file", path=other.kubeconfig, context="sandbox"),
        }
        for name, cluster in clusters.items():
            Manifests(stack, name, cluster=cluster, source=ManifestSource.objects([samples.config_map(name)]))

    rig.workspace.environment["TF_VAR_bearer"] = api.token
    _, unready = status(rig, deploy(rig, tmp_path / "out", app, apply=False))
    assert {name: found.get("The add-on", found) for name, found in unready.items()} == dict.fromkeys(
        ("token", "exec", "gke", "down"), "No deploy of it has finished, as the app has it now."
    )
    assert "not deployed" in unready["token"]["The cluster by-token"]

    stack = deploy(rig, tmp_path / "out", app)
    with other.outage():
        code, unready = status(rig, stack)
    assert (code, list(unready), "It cannot be read" in unready["down"]["The cluster by-file"]) == (1, ["down"], True)


@on_real_and_own_files
def test_an_apply_fails_until_each_controller_reports_ready_and_then_deletes_nothing(rig, engine, real):
    if real:
        text = samples.shared("upstream/calico/v3.32.1/operator-crds.yaml").read_text()
        (status,) = (part for part in text.split("\n---\n") if "  kind: TigeraStatus\n" in part)
        rig.mirror.add(
            samples.CALICO_CRDS_URL.format("v3.32.1"), samples.dump([*samples.calico_crds(), *documents(status)])
        )
        (crd,) = documents(samples.shared("upstream/config-sync/rootsync-crd.yaml").read_text())
        rig.mirror.add(samples.CONFIG_SYNC_URL, samples.dump(samples.operator_manifest("reconciler-manager", crd)))
    flux, repository = BareFlux(rig, "flux", crds=real_crds("GitRepository", "Kustomization")), rig.git.create("flux")
    repository.commit("main", "clusters/test/broken.yaml", b"kind: [", "Add a broken file")
    installation, root_sync = ("installation", "default"), ("rootsync", "root-sync", "-n", "config-management-system")

    def app(patience):
        def build(stack, cluster):
            Calico(stack, "calico", cluster=cluster, wait_for_network=patience)
            ConfigSync(stack, "sync", cluster=cluster, repository="https://example.com/a", wait_for_sync=patience)
            if patience:
                flux.app(flux.hosted(), wait_for_sync=patience)(stack, cluster)

        return build

    rig.apply(app(False))
    for held in (installation, root_sync):
        rig.kubectl("annotate", *held, f"{HOLD_ANNOTATION}=true")
    eventually(lambda: all("Held back" in json.dumps(rig.items(kind)) for kind in ("tigerastatuses", "rootsyncs")))
    rig.kubectl(
        "patch", *root_sync, "--subresource=status", "--type=merge", "-p", '{"status": {"lastSyncedCommit": null}}'
    )
    # The others wait for the network.
    assert "__tigera-operator___wait_for_" in failure(rig.load(app("3s")).apply)
    rig.kubectl("annotate", *installation, f"{HOLD_ANNOTATION}-")
    eventually(lambda: "Held back" not in json.dumps(rig.items("tigerastatuses")))
    message = failure(rig.workspace.apply)
    assert [name for name in ("root-sync", "flux") if f"__{name}___wait_for_" not in message] == []

    rig.kubectl("annotate", *root_sync, f"{HOLD_ANNOTATION}-")
    repository.commit("main", "clusters/test/broken.yaml", None, "Remove it")
    rig.deploy(app(True))
    assert flux.get("kustomization")["status"]["lastAppliedRevision"] == f"main@sha1:{repository.head('main')}"
    assert rig.deleted() == []
