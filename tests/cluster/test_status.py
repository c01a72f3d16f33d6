"""`kube-addons status`, and the waits for a first sync or for the network."""

import json
import re
import subprocess
import threading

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
from kube_addons.sandbox._controllers import HOLD_ANNOTATION

from ..support import charts, samples
from ..support.apps import documents, late, synth_to, variable
from ..support.commands import kube_addons_in
from ..support.docs import assert_shown
from ..support.edits import failure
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
    result = kube_addons_in(rig, "status", stack, "--format=json", *flags)
    addons = json.loads(result.stdout or "null")
    assert addons, result.stderr
    unready = {
        addon["name"]: {item["subject"]: item["message"] for item in addon["findings"] if not item["ready"]}
        for addon in addons["addons"]
    }
    return result.returncode, {name: found for name, found in unready.items() if found}


def test_it_follows_a_platform_through_what_goes_wrong_and_only_reads(rig, tmp_path):
    repository = rig.git.create("gitops")
    charts.publish(rig, {"templates/web.yaml": samples.workload("web")})

    def app(stack, cluster):
        calico = Calico(stack, "calico", cluster=cluster, wait_for_network=True)
        options = {"cluster": cluster, "depends_on": [calico]}
        flux = Flux(stack, "flux", repository=rig.repository(), install=INSTALL, wait_for_sync=True, **options)
        apps = ManifestSource.objects([FluxObject.kustomization("apps", path="apps")])
        Manifests(stack, "apps", cluster=cluster, source=apps, depends_on=[flux])
        charts.shop(depends_on=[calico])(stack, cluster)

    stack = deploy(rig, tmp_path / "out", app, name="production")
    rig.kubectl("delete", "deployment", "web", "-n", "shop")
    eventually(lambda: "not found" in json.dumps(rig.get("kustomization", "apps").get("status")))
    seen, state = len(rig.requests()), (tmp_path / "production.tfstate").read_bytes()
    result = kube_addons_in(rig, "status", stack)
    assert result.returncode == 1, result.stderr
    assert {request["verb"] for request in rig.requests()[seen:]} == {"get", "list"}
    assert ((tmp_path / "production.tfstate").read_bytes(), [path.name for path in stack.parent.iterdir()]) == (
        state,
        ["production"],
    )
    assert_shown("status.md", "kube-addons status", re.sub("sha1:[0-9a-f]{40}", "sha1:<commit>", result.stdout))

    # A plan sees neither the missing Deployment nor this.
    rig.sandbox.run("helm", "rollback", "shop", "1", "-n", "shop")
    repository.commit("main", "apps/kustomization.yaml", b"resources: [missing.yaml]\n", "Break the apps")
    rig.kubectl("annotate", "installation", "default", f"{HOLD_ANNOTATION}=true")
    eventually(lambda: "missing.yaml" in json.dumps(rig.get("kustomization", "apps")["status"]))
    eventually(lambda: "Held back" in json.dumps(rig.get("tigerastatus", "calico")["status"]))
    _, unready = status(rig, stack)
    assert "Someone else has upgraded it or rolled it back" in unready["shop"]["Helm release shop/shop"]
    assert "The build failed" in unready["flux"]["Kustomization flux-system/apps"]
    assert unready["calico"]["TigeraStatus calico"].startswith("Degraded: Held back")

    repository.deploy_keys.clear()
    eventually(lambda: "Permission denied" in json.dumps(rig.get("gitrepository", "flux-system")["status"]))
    assert "Permission denied" in status(rig, stack)[1]["flux"]["GitRepository flux-system/flux-system"]


def test_it_waits_for_a_rollout_and_needs_no_variable_of_a_secret(rig, tmp_path):
    def app(stack, cluster):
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
    eventually(lambda: "Held back" in json.dumps(rig.items("rootsyncs")))
    _, unready = status(rig, stack)
    assert {name: list(found) for name, found in unready.items()} == {
        "helm": ["CustomResourceDefinition helmreleases.helm.fluxcd.io"],
        "sync": ["RootSync config-management-system/root-sync"],
    }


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
    assert {name: found["The add-on"] for name, found in unready.items()} == dict.fromkeys(
        ("token", "exec", "gke", "down"), "No deploy of it has finished."
    )
    assert "not deployed" in unready["token"]["The cluster by-token"]

    stack = deploy(rig, tmp_path / "out", app)
    with other.outage():
        code, unready = status(rig, stack)
    assert (code, list(unready), "It cannot be read" in unready["down"]["The cluster by-file"]) == (1, ["down"], True)
    assert api.token not in kube_addons_in(rig, "status", stack).stdout


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])
def test_an_apply_fails_until_flux_has_synced_and_then_deletes_nothing(rig, tofu):
    rig.start_over(tofu=tofu)
    repository = rig.git.create("gitops")
    repository.commit("main", "clusters/test/broken.yaml", b"kind: [", "Add a broken file")

    def app(stack, cluster):
        Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=rig.repository(),
            install=INSTALL,
            wait=False,
            wait_for_sync="15s",
        )

    assert "flux_wait_for_sync" in failure(rig.load(app).apply)
    repository.commit("main", "clusters/test/broken.yaml", None, "Remove it")
    eventually(lambda: rig.get("kustomization", "flux-system")["status"].get("lastAppliedRevision"))
    rig.deploy(app)
    assert (
        rig.get("kustomization", "flux-system")["status"]["lastAppliedRevision"]
        == f"main@sha1:{repository.head('main')}"
    )
    assert rig.deleted() == []


@pytest.mark.parametrize("addon", ["calico", "config-sync"])
def test_an_apply_fails_until_the_real_crd_reports_ready(rig, addon):
    if addon == "calico":
        crds = documents(samples.shared("upstream/calico/v3.32.1/operator-crds.yaml").read_text())
        real = [item for item in crds if item["spec"]["names"]["kind"] == "TigeraStatus"]
        rig.mirror.add(samples.CALICO_CRDS_URL.format("v3.32.1"), samples.dump([*samples.calico_crds(), *real]))
        held = ("installation", "default")
    else:
        (real,) = documents(samples.shared("upstream/config-sync/rootsync-crd.yaml").read_text())
        rig.mirror.add(samples.CONFIG_SYNC_URL, samples.dump(samples.operator_manifest("reconciler-manager", real)))
        held = ("rootsync", "root-sync", "-n", "config-management-system")

    def app(patience):
        if addon == "calico":
            return lambda stack, cluster: Calico(stack, "it", cluster=cluster, wait_for_network=patience)
        return lambda stack, cluster: ConfigSync(
            stack, "it", cluster=cluster, repository="https://example.com/a", wait_for_sync=patience
        )

    rig.load(app(False)).apply()
    rig.kubectl("annotate", *held, f"{HOLD_ANNOTATION}=true")
    if addon == "config-sync":
        rig.kubectl(
            "patch", *held, "--subresource=status", "--type=merge", "-p", '{"status": {"lastSyncedCommit": null}}'
        )
    eventually(lambda: "Held back" in json.dumps(rig.items("tigerastatuses" if addon == "calico" else "rootsyncs")))
    assert "it_wait_for_" in failure(rig.load(app("3s")).apply)
    rig.kubectl("annotate", *held, f"{HOLD_ANNOTATION}-")
    rig.deploy(app(True))
    assert rig.deleted() == []


def test_a_namesake_or_a_key_that_stands_twice_misleads_it_not(rig, tmp_path):
    twice = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: twice\n  labels:\n    a: b\n    a: b\n"
    charts.publish(rig, {"templates/twice.yaml": twice})

    def app(stack, cluster):
        objects = [samples.namespace("team"), samples.config_map("a"), samples.config_map("a", "team")]
        Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects))
        charts.shop()(stack, cluster)

    stack = deploy(rig, tmp_path / "out", app)
    rig.kubectl("delete", "configmap", "a", "-n", "team")
    assert status(rig, stack) == (1, {"m": {"ConfigMap team/a": "It is missing."}})
