"""Flux with its real CRDs, from an empty cluster to a destroy."""

import threading

import pytest

from kube_addons import (
    ControllerSettings,
    Flux,
    FluxInstall,
    FluxSync,
    ManifestSource,
    RemovalPolicy,
    Resources,
    SourceController,
    Toleration,
)
from kube_addons._flux.ownership import skip_patch
from kube_addons.sandbox import SandboxError

from ..support import samples
from ..support.apps import documents
from ..support.flux import ROOT, BareFlux, SmallFlux, real_crds
from ..support.marks import extra_case, slow
from ..support.rig import eventually
from ..support.side_by_side import SideBySide, variants

ONE_OF_EACH_CONTROLLER = (
    *("GitRepository", "Kustomization", "HelmRelease", "Alert"),
    *("ImagePolicy", "ImageUpdateAutomation", "ArtifactGenerator"),
)
FINALIZER = "finalizers.fluxcd.io"
FOLDER = "clusters/test/flux-system"


def play_kustomize_controller(rig, objects):
    """Flux applies what it finds in Git under its own field manager, with labels of its own."""
    marks = {"kustomize.toolkit.fluxcd.io/name": "flux-system", "kustomize.toolkit.fluxcd.io/namespace": "flux-system"}
    for item in objects:
        item["metadata"].setdefault("labels", {}).update(marks)
    rig.apply_as("kustomize-controller", *objects)


def add_finalizers(rig):
    for kind in (ROOT, "gitrepository"):
        patch = f'{{"metadata": {{"finalizers": ["{FINALIZER}"]}}}}'
        rig.kubectl("patch", kind, "flux-system", "-n", "flux-system", "--type=merge", "-p", patch)


@pytest.mark.parametrize(
    ("engine", "host"),
    [("terraform", "github"), extra_case("tofu", "github"), extra_case("terraform", "gitlab")],
    indirect=True,
)
def test_one_apply_bootstraps_and_a_destroy_keeps_what_a_redeploy_takes_back(rig, engine, host):
    rig.apply(lambda stack, cluster: Flux(stack, "flux", cluster=cluster, repository=rig.repository(create=True)))
    repository = rig.git.find("gitops")
    assert repository.settings["visibility"] == "private"

    secret = rig.secret()
    assert sorted(secret) == ["identity", "identity.pub", "known_hosts"]
    assert secret["identity.pub"].startswith("ecdsa-sha2-nistp521 ")
    clone = rig.clone()
    in_git = rig.assert_git_matches_cluster(clone.path / FOLDER)
    assert len(in_git) == 34
    assert "${var:=default}" in (clone.path / FOLDER / "gotk-components.yaml").read_text()
    # With these, Flux never prunes its own CRDs or namespace, whatever leaves Git.
    assert {item["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] for item in in_git} == {"disabled"}
    assert "read only" in clone.push_a_commit().stderr
    check = rig.sandbox.run("flux", "check")
    for expected in (
        "source-controller: deployment ready",
        "helm-controller: deployment ready",
        f"{ROOT}/v1",
        "all checks passed",
    ):
        assert expected in check

    play_kustomize_controller(rig, in_git)
    rig.assert_settled()

    chart = {"spec": {"chart": "app", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}
    source = {"kind": "GitRepository", "name": "flux-system"}
    users = [
        samples.thing(
            "helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", "flux-system", spec={"interval": "1m", "chart": chart}
        ),
        samples.thing(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "apps",
            "flux-system",
            spec={"interval": "1m", "prune": True, "sourceRef": source},
        ),
    ]
    for item in users:
        item["metadata"]["finalizers"] = [FINALIZER]
    rig.apply_as("kustomize-controller", *users, samples.workload("app", "default"))
    add_finalizers(rig)
    kept = f"crds,namespaces,helmreleases,{ROOT},gitrepositories"
    before, history = rig.uids(kept), repository.line("rev-list", "main").split()
    controllers_at_file_deletion = []

    def watch(request):
        if request.method == "DELETE" and request.path.endswith(".yaml"):
            controllers_at_file_deletion.append(rig.names("pods", "flux-system"))

    rig.git.intercept = watch
    rig.workspace.destroy()
    assert controllers_at_file_deletion == [[], [], []]
    assert rig.uids(kept) == before
    assert rig.names("deployments") == ["app"]
    assert (repository.settings["archived"], repository.deploy_keys) == (True, {})
    assert repository.line("rev-list", "main").split()[-len(history) :] == history

    rig.workspace.apply()
    assert rig.uids(kept) == before
    assert rig.git.repositories == [repository]
    rig.assert_git_matches_cluster(rig.clone().path / FOLDER)


@slow
def test_customised_controllers_match_git_and_drift_is_repaired(rig, host):
    settings = ControllerSettings(
        resources=Resources(cpu_limit="1000m", memory_limit="1024Mi", cpu_request="250m"),
        args=["--concurrent=10"],
        env={"NOTE": 'costs ${5} "net" %{x} \\'},
        node_selector={"role": "system"},
        tolerations=[Toleration(key="role", value="system", effect="NoSchedule")],
        service_account_annotations={"iam.gke.io/gcp-service-account": "flux@example.com"},
    )
    install = FluxInstall(
        registry="registry.example.com/flux",
        image_automation=True,
        extra_components=["source-watcher"],
        multi_tenant=True,
        crds=ManifestSource.objects(real_crds(*ONE_OF_EACH_CONTROLLER)),
        controllers={"kustomize-controller": settings},
    )
    sync = FluxSync(
        recurse_submodules=True,
        sops_secret="sops-age",
        substitute={"REGION": "1.10"},
        substitute_from=["Secret/vars"],
        timeout="5m",
    )
    rig.deploy(
        lambda stack, cluster: Flux(
            stack, "flux", cluster=cluster, repository=rig.repository(create=True), install=install, sync=sync
        )
    )

    clone = rig.clone()
    in_git = rig.assert_git_matches_cluster(clone.path / FOLDER)
    assert {item["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/substitute"] for item in in_git} == {
        "disabled"
    }
    assert 'costs ${5} "net"' in (clone.path / FOLDER / "gotk-components.yaml").read_text().replace("\\", "")
    assert clone.push_a_commit().returncode == 0
    pods = {item["metadata"]["name"]: item["spec"]["template"]["spec"] for item in rig.items("deployments")}
    assert sorted(pod["containers"][0]["image"].rpartition(":")[0] for pod in pods.values()) == [
        f"registry.example.com/flux/{name}" for name in sorted(pods)
    ]
    assert len(pods) == 7
    container = pods["kustomize-controller"]["containers"][0]
    assert container["resources"] == {
        "limits": {"cpu": "1", "memory": "1Gi"},
        "requests": {"cpu": "250m", "memory": "64Mi"},
    }
    assert container["env"][-1] == {"name": "NOTE", "value": 'costs ${5} "net" %{x} \\'}
    assert rig.get(ROOT, "flux-system")["spec"] == {
        "patches": [skip_patch("flux-system")],
        "decryption": {"provider": "sops", "secretRef": {"name": "sops-age"}},
        "deletionPolicy": "Orphan",
        "force": False,
        "interval": "10m0s",
        "path": "./clusters/test",
        "postBuild": {
            "substitute": {"REGION": "1.10"},
            "substituteFrom": [{"kind": "Secret", "name": "vars", "optional": False}],
        },
        "prune": True,
        "serviceAccountName": "kustomize-controller",
        "sourceRef": {"kind": "GitRepository", "name": "flux-system"},
        "timeout": "5m",
    }

    rig.kubectl("delete", "-n", "flux-system", "secret/flux-system", "deployment/source-controller")
    rig.kubectl("set", "image", "-n", "flux-system", "deployment/helm-controller", "manager=example.com/other")
    rig.workspace.apply()
    rig.assert_git_matches_cluster(rig.clone().path / FOLDER)


def test_an_upgrade_and_dropped_components_delete_no_crd_or_sync_object(rig):
    label = "app.kubernetes.io/component"
    images = [
        samples.crd(kind, "image.toolkit.fluxcd.io", labels={label: f"image-{name}-controller"})
        for kind, name in (("ImageRepo", "reflector"), ("ImageUpdate", "automation"))
    ]
    flux = SmallFlux(rig, "flux-system")

    def app(version, **options):
        url = samples.FLUX_URL.format(version)
        rig.mirror.add(url, samples.dump([*samples.small_flux_crds(), *images]))
        return flux.app(install={"version": version, "crds": None, **options})

    rig.apply(app("v2.8.3", image_automation=True))
    kept = f"crds,namespaces,{ROOT},gitrepositories"
    before = rig.uids(kept)
    rig.deploy(app("v2.8.8"))
    assert rig.uids(kept) == before
    assert flux.pod()["containers"][0]["image"].endswith(":v1.8.5")
    assert {resource for resource, _ in rig.deleted()} == {"deployments", "serviceaccounts"}


def test_a_changed_api_version_keeps_the_root_kustomization(rig):
    def app(*versions):
        return BareFlux(rig, "flux-system", crds=samples.small_flux_crds(versions)).app(take_over=False)

    rig.apply(app("v1beta2"))
    before = rig.uids(f"crds,{ROOT},gitrepositories")
    rig.deploy(app("v1beta2", "v1"))
    assert rig.uids(f"crds,{ROOT},gitrepositories") == before
    assert rig.get(ROOT, "flux-system")["metadata"]["managedFields"][0]["apiVersion"].endswith("/v1")
    assert rig.deleted() == []


@slow
def test_destroy_policy_removes_sync_objects_while_controllers_run(rig):
    def app(removal):
        return lambda stack, cluster: Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=rig.repository(create=True),
            install=samples.small_flux(),
            removal=removal,
            take_over=True,
        )

    rig.apply(app(RemovalPolicy.RETAIN))
    rig.apply(app(RemovalPolicy.DESTROY))
    assert rig.deleted() == []
    add_finalizers(rig)
    finalized = []

    def controllers():
        for kind, controller in ((ROOT, "kustomize-controller"), ("gitrepository", "source-controller")):
            eventually(lambda kind=kind: "deletionTimestamp" in rig.get(kind, "flux-system")["metadata"])
            running = rig.get("deployment", controller)
            finalized.append(bool(running) and "deletionTimestamp" not in running["metadata"])
            rig.kubectl(
                "patch",
                kind,
                "flux-system",
                "-n",
                "flux-system",
                "--type=merge",
                "-p",
                '{"metadata": {"finalizers": null}}',
            )

    thread = threading.Thread(target=controllers)
    thread.start()
    rig.workspace.destroy()
    thread.join()
    assert finalized == [True, True]
    assert rig.names("crds") == []
    assert [name for name in rig.names("namespaces,clusterroles,clusterrolebindings") if "flux" in name] == []
    assert rig.git.find("gitops").settings["archived"] is True


def release(rig, *flags):
    """What the flux CLI exports, with small CRDs."""
    exported = rig.sandbox.run(
        "flux", "install", "--export", "--components=source-controller,kustomize-controller", *flags
    )
    objects = [item for item in documents(exported) if item["kind"] != "CustomResourceDefinition"]
    return samples.dump([*samples.small_flux_crds(), *objects])


@slow
class TestInstalls(SideBySide):
    @variants("downloaded", "file")
    def case_a_patch_release_that_the_table_lacks_gets_its_own_images(self, rig, way):
        flux, text = SmallFlux(rig, way), release(rig).replace("source-controller:v1.8.5", "source-controller:v1.8.17")
        rig.mirror.add(samples.FLUX_URL.format("v2.8.99"), text)
        crds = ManifestSource.text(text) if way == "file" else None
        install = {"version": "v2.8.99", "crds": crds, "registry": "r.example.com/a"}
        yield flux.app(flux.hosted(create=True), install=install, take_over=True)
        assert [flux.pod(f"{name}-controller")["containers"][0]["image"] for name in ("kustomize", "source")] == [
            "r.example.com/a/kustomize-controller:v1.8.5",
            "r.example.com/a/source-controller:v1.8.17",
        ]
        flux.assert_git_matches_cluster()

    def case_flux_installs_from_manifests_at_a_url(self, rig):
        flux, url = SmallFlux(rig, "remote"), "https://example.com/flux.yaml"
        rig.mirror.add(url, release(rig, "--namespace=remote"))
        install = FluxInstall.from_manifests(ManifestSource.url(url), namespace="remote")
        yield lambda stack, cluster: Flux(
            stack, "remote", cluster=cluster, repository=flux.hosted(create=True), install=install, take_over=True
        )
        in_git = flux.assert_git_matches_cluster()
        assert {item["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] for item in in_git} == {"disabled"}


def test_source_controller_stands_alone(rig):
    samples.serve_tiny_flux(rig.mirror)
    rig.deploy(
        lambda stack, cluster: SourceController(stack, "source", cluster=cluster, version="v2.8.3", log_level="debug")
    )
    (deployment,) = rig.items("deployments")
    container = deployment["spec"]["template"]["spec"]["containers"][0]
    assert (container["image"], deployment["status"]["readyReplicas"]) == ("ghcr.io/fluxcd/source-controller:v1.8.1", 1)
    assert container["args"][:3] == ["--events-addr=", "--watch-all-namespaces=true", "--log-level=debug"]
    assert {name.partition(".")[2] for name in rig.names("crds")} == {"source.toolkit.fluxcd.io"}
    account = "--as=system:serviceaccount:source-system:"
    assert rig.kubectl("auth", "can-i", "update", "gitrepositories", "-A", f"{account}source-controller") == "yes\n"
    with pytest.raises(SandboxError, match="exited with 1:\nno"):
        rig.kubectl("auth", "can-i", "get", "secrets", f"{account}kustomize-controller")
    rig.workspace.destroy()
    assert rig.items("deployments") == []
