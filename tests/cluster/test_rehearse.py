"""`kube-addons rehearse`, and the fixture."""

import json
import os
import shutil

import pytest
from cdktf import App, DataResource, HttpBackend, TerraformStack, TerraformVariable

from kube_addons import (
    Calico,
    Cluster,
    ConfigManagement,
    GitAuth,
    GitHubRepository,
    GitLabRepository,
    HelmChart,
    HelmOperator,
    Manifests,
    ManifestSource,
    RemovalPolicy,
    WriteOnly,
)

from ..support import samples
from ..support.apps import PROJECT, synth_to, variable
from ..support.commands import app_folder, in_process, kube_addons
from ..support.flux import BareFlux, SmallFlux
from ..support.marks import extra, slow

shared = pytest.mark.usefixtures("on_shared_control_plane")


def manifests(*objects, **options):
    return lambda stack, cluster: Manifests(
        stack, "m", cluster=cluster, source=ManifestSource.objects(objects), **options
    )


@extra
def test_the_reference_app_is_synthesized_and_every_stack_holds(tmp_path):
    project = tmp_path / "project"
    project.mkdir()
    for name in ("main.py", "cdktf.json"):
        shutil.copy(PROJECT / name, project)
    result = kube_addons("rehearse", "--mirror", samples.write_mirror(tmp_path / "mirror"), cwd=project)
    assert result.returncode == 0, result.stdout + result.stderr
    kinds = {"calico": "Calico", "config-sync": "ConfigSync", "flux": "Flux", "helm-operator": "HelmOperator"}
    rows = [line.split() for line in result.stdout.splitlines() if line.endswith("  ok")]
    assert [row[:2] + row[3:] for row in rows] == [[name, kind, "ok", "ok", "ok"] for name, kind in kinds.items()]
    assert "flux: applying the stack" in result.stderr
    assert sorted(path.name for path in project.iterdir()) == ["cdktf.json", "main.py"]


@pytest.mark.long
@slow
def test_production_sees_no_request_whatever_the_stack_and_environment_say(rig, tmp_path, monkeypatch):
    production, api = rig.sandbox, rig.sandbox.cluster.api
    samples.serve_upstream(rig.mirror)
    rig.git.create("gitops")
    rig.mirror.add("https://example.com/objects.yaml", samples.dump([samples.config_map("from-production")]))
    mirror = samples.write_mirror(tmp_path / "mirror")
    (mirror / "example.com").mkdir()
    (mirror / "example.com/objects.yaml").write_text(samples.dump([samples.config_map("same-name")]))

    def app(stack, ambient):
        HttpBackend(stack, address=f"{rig.mirror.url}/state")
        explicit = Cluster.from_credentials(
            stack,
            "explicit",
            host=api.url,
            ca_certificate=api.ca_certificate,
            token=variable(stack, "token", sensitive=True),
        )
        chart = HelmChart.repository(
            variable(stack, "charts"), "tigera-operator", username="u", password=variable(stack, "password")
        )
        Calico(stack, "calico", cluster=explicit, chart=chart, create_namespace=False)
        repository = GitHubRepository(
            owner="other-org",
            name=variable(stack, "repository"),
            branch="master",
            base_url=rig.git.github_url,
            token=rig.git.token,
            ssh_host="github.com",
        )
        BareFlux(rig, "flux").app(repository, take_over=False)(stack, ambient)
        project = GitLabRepository(project="acme/sub/gitops", base_url=rig.git.gitlab_url, token=rig.git.token)
        options = {"auth": GitAuth.token(WriteOnly.variable(stack, "git")), "removal": RemovalPolicy.DESTROY}
        SmallFlux(rig, "lab").app(project, sops_age_key=WriteOnly.variable(stack, "age"), **options)(stack, explicit)
        HelmOperator(stack, "helm", cluster=ambient)
        gke = Cluster.from_gke(stack, "gke", project="acme", location="europe-west1", name="prod")
        ConfigManagement(stack, "acm", cluster=gke, repository="https://example.com/config")
        # One name in three clusters settles only if each has an API server of its own.
        for index, cluster in enumerate((ambient, explicit)):
            Manifests(
                stack,
                f"m{index}",
                cluster=cluster,
                source=ManifestSource.objects([samples.config_map("same-name", cluster=str(index))]),
            )
        Manifests(stack, "remote", cluster=gke, source=ManifestSource.url("https://example.com/objects.yaml"))

    charts = f"{rig.mirror.url}/docs.tigera.io/calico/charts"
    monkeypatch.setenv("TF_VAR_charts", charts)
    monkeypatch.setenv("TF_VAR_password", "a password")
    folder = synth_to(tmp_path / "out", app)
    rig.mirror.requests.clear()
    (folder / "terraform.tfstate").write_text("the user's state")
    (tmp_path / "home/.kube").mkdir(parents=True)
    shutil.copy(production.environment["KUBECONFIG"], tmp_path / "home/.kube/config")
    (tmp_path / "values.tfvars").write_text('repository = "gitops"\ngit = "a"\nage = "b"\n')
    environment = {
        **os.environ,
        **production.environment,
        "KUBE_ADDONS_CACHE": str(production.toolchain.root.parent),
        "HOME": str(tmp_path / "home"),
        "KUBE_HOST": api.url,
        "KUBE_TOKEN": api.token,
        "KUBE_CONFIG_PATHS": production.environment["KUBECONFIG"],
        "TF_CLI_ARGS_init": f"-backend-config=address={rig.mirror.url}/state",
    }
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    result = in_process(
        "rehearse",
        folder,
        "--mirror",
        mirror,
        f"--var=charts={charts}",
        "--var-file",
        tmp_path / "values.tfvars",
        "--json",
        env=environment,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(json.loads(result.stdout)["stacks"][0]["addons"]) == 8
    assert (rig.requests(), rig.git.requests, rig.mirror.requests, production.google.requests) == ([], [], [], [])
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
    rig.kubectl("get", "namespaces")
    assert rig.requests() != []


@shared
def test_an_object_that_the_api_server_rejects_fails_the_rehearsal_of_an_apps_folder(tmp_path):
    service = samples.thing("v1", "Service", "web", spec={"ports": [{"port": 99999}]})
    project = app_folder(
        tmp_path, f"Manifests(stack, 'm', cluster=cluster, source=ManifestSource.objects([{service}]))"
    )
    result = in_process("rehearse", "--offline", "--tofu", "--json", cwd=project)
    (stack,) = json.loads(result.stdout)["stacks"]
    assert (result.returncode, stack["ok"]) == (1, False)
    assert stack["addons"][0]["steps"] == {"apply": "failed", "settle": "not run", "destroy": "not run"}
    assert "Invalid value: 99999: must be between 1 and 65535" in " ".join(stack["problems"][0].split())
    assert "test: applying the stack" in result.stderr
    assert sorted(path.name for path in project.iterdir()) == ["cdktf.json", "main.py"]


@shared
def test_a_plan_that_never_settles_fails_the_rehearsal(rehearse, tmp_path):
    def app(stack, cluster):
        now = DataResource(stack, "now", input={"at": "${timestamp()}"}).get_string_attribute("output.at")
        manifests(samples.config_map("stamped", at=now))(stack, cluster)
        Manifests(stack, "steady", cluster=cluster, source=ManifestSource.objects([samples.config_map("steady")]))

    report = rehearse(synth_to(tmp_path, app), check=False)
    assert {addon.name: addon.steps["settle"] for addon in report.stacks[0].addons} == {
        "m": "failed",
        "steady": "ok",
        "(other)": "failed",
    }
    assert "kubectl_manifest.cluster__ConfigMap__stamped will be updated" in str(report)
    assert not report.ok


@shared
def test_an_upgrade_that_drops_a_crd_is_reported_if_the_policy_deletes_it(tmp_path):
    def app(*dropped):
        def build(stack, cluster):
            for removal in RemovalPolicy:
                name = removal.name.lower()
                objects = [samples.crd(kind, f"{name}.example.com") for kind in ("Gadget", *dropped)]
                objects += [samples.config_map(name) for _ in dropped]
                Manifests(stack, name, cluster=cluster, source=ManifestSource.objects(objects), removal=removal)

        return build

    old, new = synth_to(tmp_path / "old", app("Widget")), synth_to(tmp_path / "new", app())
    result = in_process("rehearse", new, "--from", old, "--offline")
    assert [line.split()[1:] for line in result.stdout.splitlines() if line.startswith("    delete")] == [
        ["configmaps", "default/destroy"],
        ["configmaps", "default/retain"],
        ["customresourcedefinitions.apiextensions.k8s.io", "widgets.destroy.example.com", "(protected)"],
    ]
    assert result.returncode == 1


@shared
def test_an_upgrade_says_which_stack_has_no_old_version_though_both_share_a_folder(rehearse, tmp_path):
    def app(*names):
        app = App(outdir=str(tmp_path))
        for name in names:
            DataResource(TerraformStack(app, name), "it")
        return app

    report = rehearse(app("kept", "renamed"), upgrade_from=app("kept", "named"))
    assert [(stack.name, stack.removals, stack.notes) for stack in report.stacks] == [
        ("kept", [], ["The old version is the same as the new one."]),
        ("renamed", None, ["No old stack has this name, so it was rehearsed as a first deploy."]),
    ]


@shared
@pytest.mark.parametrize(
    "content", [None, 'n = "marker"', 'n = = "marker"'], ids=["var", "var-file", "broken-var-file"]
)
def test_a_value_of_the_wrong_type_is_a_wrong_call(tmp_path, content):
    folder = synth_to(
        tmp_path,
        lambda stack, _: DataResource(stack, "it").add_override(
            "input", TerraformVariable(stack, "n", type="number").string_value
        ),
    )
    (tmp_path / "my.tfvars").write_text(content or "")
    arguments = ("--var-file", tmp_path / "my.tfvars") if content else ("--var", "n=marker")
    result = in_process("rehearse", folder, "--offline", *arguments)
    assert (result.returncode, "cannot take the values" in result.stderr) == (2, True), result.stdout + result.stderr
    assert "marker" not in result.stdout + result.stderr


@shared
def test_the_fixture_takes_an_app_and_fails_with_the_report(rehearse, tmp_path):
    app = App(outdir=str(tmp_path))
    stack = TerraformStack(app, "production")
    cluster = Cluster.from_kubeconfig(stack, "cluster", context="production")
    manifests(samples.thing("example.com/v1", "Widget", "w"))(stack, cluster)
    with pytest.raises(pytest.fail.Exception, match=r"(?s)FAILED.*isn't valid for cluster"):
        rehearse(app)


@shared
def test_a_missing_variable_is_a_wrong_call(tmp_path):
    folder = synth_to(
        tmp_path,
        lambda stack, cluster: manifests(samples.config_map("a", value=variable(stack, "needed")))(stack, cluster),
    )
    result = in_process("rehearse", folder, "--offline")
    assert (result.returncode, result.stderr.splitlines()[-1]) == (
        2,
        "kube-addons: test needs a value for needed; pass --var or --var-file.",
    )
