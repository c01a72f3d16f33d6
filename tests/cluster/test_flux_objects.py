"""The objects around Flux: committed, or applied by Terraform, and the values that reach them."""

import hashlib

import pytest

from kube_addons import Flux, FluxInstall, FluxObject, FluxSync, GitRepository, Manifests, ManifestSource, RemovalPolicy
from kube_addons._kube.identity import object_key
from kube_addons_providers.gitlab import GitlabProvider

from ..support import samples
from ..support.apps import by_key, documents, late, set_variables, variable
from ..support.edits import failure, lines_to_add
from ..support.flux_objects import SHOP, cases, without_secrets
from ..support.played_flux import PlayedFlux
from ..support.rig import contains, deletions

PATH = "clusters/test"
KUSTOMIZATIONS = "kustomizations.kustomize.toolkit.fluxcd.io"
SETTINGS = samples.config_map("settings", "default", a="1")
# Terraform must leave all of this as it is.
OWN_FILE = samples.dump(
    [samples.config_map("about", "default", role="${ROLE}", word="${WORD}", account="${ACCOUNT}", text='"%{x}" \\ ü')]
)


def flux(rig, id="flux", commit=True, **options):
    options = {"repository": rig.repository(commit=commit), "install": samples.small_flux(), **options}
    return lambda stack, cluster: Flux(stack, id, cluster=cluster, **options)


def build(rig, folder):
    """What the root Kustomization of the cluster makes of that folder, but for Flux's own objects."""
    built = documents(rig.sandbox.run("flux", "build", "kustomization", "flux-system", "--path", folder))
    return by_key(
        item for item in built if "kustomize.toolkit.fluxcd.io/ssa" not in item["metadata"].get("annotations", {})
    )


def test_committed_objects_build_as_declared_with_terraforms_values(rig, host, tmp_path):
    repository = rig.git.create("gitops")
    (tmp_path / "about.yaml").write_text(OWN_FILE)
    set_variables(rig.workspace, secret="marker-secret")

    def app(stack, cluster):
        secret = variable(stack, "secret", sensitive=True)
        Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=rig.repository(),
            objects=[
                *(built for built, _ in cases(secret)),
                samples.config_map("late", "default", a=late(stack, "a", "x")),
            ],
            extra_files={"apps/about.yaml": tmp_path / "about.yaml", "README.md": "Ours.\n"},
            variables={"ROLE": late(stack, "role", "arn:aws:iam::1:role/a"), "ACCOUNT": '"012345678901"'},
            secret_variables={"WORD": secret},
            sops_age_key=secret,
            wait=False,
        )

    assert "marker" not in rig.deploy(app)
    clone = rig.clone().path
    built, declared = build(rig, clone / PATH), by_key(item for made, _ in cases("x") for item in without_secrets(made))
    assert built.keys() - declared.keys() == {"core/ConfigMap/about", "core/ConfigMap/late"}
    assert [key for key, item in declared.items() if not contains(built[key], item)] == []
    assert built["core/ConfigMap/about"]["data"] == {
        "role": "arn:aws:iam::1:role/a",
        "word": "marker-secret",
        "account": "012345678901",
        "text": '"%{x}" \\ ü',
    }
    assert ((clone / PATH / "apps/about.yaml").read_text(), built["core/ConfigMap/late"]["data"]) == (
        OWN_FILE,
        {"a": "x"},
    )
    history = repository.line("log", "--all", "--patch")
    assert ("marker" in history, "bWFya2Vy" in history, "arn:aws:iam" in history) == (False, False, False)

    # Terraform has applied the Secrets, and none of the objects. The real CRDs then take each as it is.
    assert rig.names(KUSTOMIZATIONS) == ["flux-system"]
    assert rig.secret("shop", "shop") == {"username": "git", "password": "marker-secret"}
    assert rig.secret("sops-age") == {"age.agekey": "marker-secret"}
    assert rig.get(KUSTOMIZATIONS, "flux-system")["spec"]["decryption"]["secretRef"] == {"name": "sops-age"}
    rig.kubectl(
        "apply",
        "--server-side",
        "--validate=strict",
        "-f",
        rig.file({"apiVersion": "v1", "kind": "List", "items": [*built.values()]}),
    )
    rig.assert_settled()
    path = "/hook/" + hashlib.sha256(b"marker-secretpushflux-system").hexdigest()
    assert rig.workspace.outputs()["flux_push_webhook_path"] == path

    running = []
    rig.git.intercept = lambda request: (
        running.append(rig.names("deployments")) if request.method == "DELETE" and "keys" not in request.path else None
    )
    rig.workspace.destroy()
    assert {len(names) for names in running} == {0}
    assert repository.line("ls-tree", "-r", "--name-only", "main") == "README.md"
    assert (rig.names("secrets"), rig.get("namespace", "shop")["status"]["phase"]) == ([], "Active")


def test_the_same_objects_go_to_manifests(rig):
    set_variables(rig.workspace, secret="marker")

    def app(stack, cluster):
        install = Flux(stack, "flux", cluster=cluster, wait=False)
        objects = [built for built, _ in cases(variable(stack, "secret", sensitive=True))]
        Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects), depends_on=[install])

    assert "marker" not in rig.deploy(app)
    for item in (item for built, _ in cases("x") for item in without_secrets(built)):
        metadata = item["metadata"]
        assert contains(rig.get(item["kind"], metadata["name"], metadata.get("namespace", "default")), item), (
            object_key(item)
        )
    assert rig.secret("push-receiver") == {"token": "marker"}
    assert rig.workspace.outputs()["m_push_webhook_path"].startswith("/hook/")


@pytest.mark.parametrize("removal", RemovalPolicy)
def test_flux_prunes_what_leaves_the_app_but_for_what_the_policy_keeps(rig, removal):
    elsewhere = GitRepository(url="https://example.com/gitops.git")
    kept = FluxObject.source("kept", SHOP).with_removal(RemovalPolicy.RETAIN)
    played = PlayedFlux(rig)
    for objects in ([FluxObject.tenant("shop", SHOP), kept, SETTINGS], [SETTINGS]):
        rig.deploy(flux(rig, repository=elsewhere, objects=objects, removal=removal))
        played.commit()
        played.reconcile()
        if len(objects) > 1:
            policy = rig.get(KUSTOMIZATIONS, "shop", "shop")["spec"].get("deletionPolicy")
    assert (rig.names("gitrepositories"), rig.names(KUSTOMIZATIONS)) == (["flux-system", "kept"], ["flux-system"])
    expected = ("Orphan", True) if removal is RemovalPolicy.RETAIN else (None, False)
    assert (policy, "shop" in rig.names("namespaces")) == expected


def test_an_object_never_changes_hands_or_files_in_one_plan(rig, host):
    repository = rig.git.create("gitops")

    def app(applied=(), **options):
        def build(stack, cluster):
            flux(rig, **options)(stack, cluster)
            Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(list(applied)))

        return build

    def stop(edit):
        return failure(rig.load(edit).plan)

    other = samples.config_map("other", "default")
    rig.deploy(app([other], objects=[SETTINGS]))
    for edit in (app([other, SETTINGS]), app(objects=[SETTINGS, other], moved_from="m")):
        assert "Neither Terraform nor Flux can take an object from the other" in stop(edit)
    assert set(lines_to_add(stop(app([other], id="gitops", objects=[SETTINGS])))) == {("gitops", "flux")}
    assert deletions(rig.load(app([other], id="gitops", objects=[SETTINGS], moved_from="flux")).plan()) == []

    assert "flux suspend kustomization flux-system" in stop(app([other], objects=[SETTINGS], path="elsewhere"))
    in_a_file = app([other], extra_files={"settings.yaml": samples.dump([SETTINGS])})
    message = stop(in_a_file)
    assert f"would move from {PATH}/kube-addons.yaml on main" in message
    rig.workspace.apply(next(word for word in message.split() if word.startswith("-replace=")).rstrip(","))
    rig.assert_settled()
    assert build(rig, rig.clone().path / PATH).keys() == {"core/ConfigMap/settings"}

    # With commit=False the file is handed over, and not deleted.
    head = repository.head("main")
    rig.deploy(app([other], extra_files={"settings.yaml": samples.dump([SETTINGS])}, commit=False))
    assert (repository.head("main"), rig.deleted()) == (head, [])
    assert rig.workspace.outputs()["flux_files"][f"{PATH}/settings.yaml"] == samples.dump([SETTINGS])


def test_nothing_sensitive_or_unlisted_is_committed(rig, host):
    repository = rig.git.create("gitops")
    set_variables(rig.workspace, secret="marker")

    def app(options):
        return lambda stack, cluster: flux(rig, **options(variable(stack, "secret", sensitive=True)))(stack, cluster)

    for options, file in (
        (lambda secret: {"objects": [samples.config_map("a", "default", a=secret)]}, "kube-addons.yaml"),
        (lambda secret: {"extra_files": {"note.txt": secret}}, "note.txt"),
    ):
        message = failure(rig.load(app(options)).apply)
        assert (f"{file} would commit a sensitive value" in message, "marker" in message) == (True, False)
    assert "marker" not in repository.line("log", "--all", "--patch")

    repository.commit("main", f"{PATH}/kustomization.yaml", b"resources: [flux-system]\n", "List the folder")
    assert "does not list kube-addons.yaml" in failure(rig.load(flux(rig, objects=[SETTINGS])).apply)
    rig.deploy(
        flux(
            rig, objects=[SETTINGS], extra_files={"kustomization.yaml": "resources: [flux-system, kube-addons.yaml]\n"}
        )
    )
    assert build(rig, rig.clone().path / PATH).keys() == {"core/ConfigMap/settings"}


def test_a_new_variable_is_there_before_the_commit_that_names_it(rig):
    rig.git.create("gitops")
    rig.deploy(flux(rig))
    seen = []
    rig.git.intercept = lambda request: (
        seen.append(rig.get("configmap", "cluster-variables"))
        if request.method == "PUT" and "about" in request.path
        else None
    )
    rig.deploy(
        flux(
            rig, variables={"ROLE": "a"}, extra_files={"about.yaml": OWN_FILE}, sync=FluxSync(substitute={"WORD": "b"})
        )
    )
    assert [item["data"] for item in seen] == [{"ROLE": "a"}]


@pytest.mark.parametrize("from_file", [False, True], ids=["downloaded", "from a file"])
def test_a_patch_release_that_the_table_lacks_gets_its_own_images(rig, from_file):
    release = rig.sandbox.run("flux", "install", "--export").replace(
        "source-controller:v1.8.5", "source-controller:v1.8.17"
    )
    rig.mirror.add("https://github.com/fluxcd/flux2/releases/download/v2.8.99/install.yaml", release)
    crds = ManifestSource.text(release) if from_file else None
    install = FluxInstall(
        version="v2.8.99",
        components=["source-controller", "kustomize-controller"],
        crds=crds,
        registry="r.example.com/flux",
    )
    rig.deploy(flux(rig, repository=rig.repository(create=True), install=install, wait=False))
    assert sorted(item["spec"]["template"]["spec"]["containers"][0]["image"] for item in rig.items("deployments")) == [
        "r.example.com/flux/kustomize-controller:v1.8.5",
        "r.example.com/flux/source-controller:v1.8.17",
    ]
    rig.assert_git_matches_cluster(rig.clone().path / PATH / "flux-system")


def test_an_overlay_never_changes_files_in_one_plan_and_stays_when_terraform_stops_committing(rig):
    repository, overlay = rig.git.create("gitops"), "resources: [../../../apps]\n"
    rig.host = "gitlab"

    def app(file, elsewhere=None, id="flux", **options):
        def build(stack, cluster):
            hosted = rig.repository(provider=GitlabProvider(stack, "gitlab", alias="own", settings={}))
            flux(rig, id, repository=elsewhere or hosted, extra_files={file: overlay}, wait=False, **options)(
                stack, cluster
            )

        return build

    rig.deploy(app("apps/kustomization.yaml"))
    assert "would move from" in failure(rig.load(app("workloads/kustomization.yaml")).plan)
    assert "The cluster's folder would move" in failure(rig.load(app("apps/kustomization.yaml", path="other")).plan)
    elsewhere = GitRepository(url=f"ssh://git@{rig.git.ssh_host}/acme/gitops.git", known_hosts=rig.git.known_hosts)
    rig.deploy(app("apps/kustomization.yaml", elsewhere))
    assert repository.read("main", f"{PATH}/apps/kustomization.yaml") == overlay


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])
def test_an_add_on_after_flux_finds_a_committed_namespace(rig, tofu):
    def app(id, **options):
        def build(stack, cluster):
            elsewhere = GitRepository(url="https://example.com/gitops.git")
            gitops = flux(
                rig, id, repository=elsewhere, objects=[FluxObject.tenant("shop", SHOP)], wait=False, **options
            )
            source = ManifestSource.objects([samples.config_map("settings", "shop")])
            Manifests(stack, "m", cluster=cluster, source=source, depends_on=[gitops(stack, cluster)])

        return build

    rig.start_over(tofu=tofu)
    rig.deploy(app("flux"))
    rig.deploy(app("gitops", moved_from="flux"))
    assert (rig.get("configmap", "settings", "shop") is not None, rig.deleted()) == (True, [])
