"""What a released version deployed, deployed again with today's library. It is judged by what its user sees."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from kube_addons import Cilium, ConfigError, ExternalDns, KubePrometheusStack, Traefik

from ..support import charts, samples
from ..support.apps import APPS, manifests, run_app
from ..support.argo import Argo
from ..support.aws import on_aws, with_stand_in_role
from ..support.catalogue import archive_url, real_archive, stand_ins
from ..support.clouds import credential_of
from ..support.commands import as_a_real_mirror
from ..support.edits import failure
from ..support.frameworks import for_cdktn
from ..support.marks import extra, extra_case, slow, slow_case
from ..support.releases import RELEASES, app_of, library_of, load_released
from ..support.rig import eventually

FIRST, SECOND, THIRD = RELEASES


class Project:
    """A user's folder, with one of the apps that use released names alone."""

    def __init__(self, rig, folder, app):
        self.rig, self.folder, self.adjust = rig, folder, lambda configuration: configuration
        folder.mkdir()
        shutil.copy(APPS / "released" / app, folder / "main.py")
        (folder / "cdktf.json").write_text(json.dumps({"app": "python main.py"}))
        samples.serve_upstream(rig.mirror)
        rig.mirror.add("https://example.com/flux-crds.yaml", samples.dump(samples.small_flux_crds()))
        database = samples.workload("db", "shop", kind="StatefulSet", annotations={"a": "b"})
        rig.mirror.add("https://example.com/objects.yaml", samples.dump([samples.namespace("shop"), database]))

    def load(self, **environment):
        run_app("main.py", self.folder / "cdktf.out", **self.rig.sandbox.environment, **environment)
        file = self.folder / "cdktf.out/stacks/upgraded/cdk.tf.json"
        file.write_text(json.dumps(self.adjust(json.loads(file.read_text()))))
        return self.rig.load_folder(file.parent)

    def vendor(self, *flags, **library):
        has_old_name = Path(library.get("PYTHONPATH", "").partition(os.pathsep)[0], "kube_addons").glob("_cli*")
        module = "_cli" if any(has_old_name) else "_commands"
        command = [
            sys.executable,
            "-c",
            f"from kube_addons.{module} import main; raise SystemExit(main())",
            "vendor",
        ]
        # Since 0.3.0 the command refuses the sandbox's own mirror.
        mirror = {} if module == "_cli" else as_a_real_mirror(self.rig.mirror, self.folder.parent / "cache")
        environment = self.rig.workspace.environment | library | mirror
        result = subprocess.run([*command, *flags], cwd=self.folder, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    def vendored_files(self):
        return {path: path.read_bytes() for path in self.folder.glob("vendor/**/*") if path.is_file()}


def what_users_see(rig):
    """The UID of every object, the data of every Secret, the outputs, and each repository with its keys and files."""
    kinds = set(rig.kubectl("api-resources", "--verbs=list", "--output=name").split())
    # Nobody stores these: events expire, and a component's status is made up for each request.
    kinds -= {"events", "events.events.k8s.io", "componentstatuses"}
    seen = rig.uids(",".join(kinds))
    seen |= {("output", name): True for name in rig.workspace.outputs()}
    for secret in rig.items("secrets"):
        if secret["type"] != "helm.sh/release.v1":
            seen["data", secret["metadata"]["uid"]] = secret.get("data")
    for repository in rig.git.repositories:
        name = repository.full_name
        seen["repository", name] = repository.settings["id"], repository.settings["archived"]
        seen["keys", name] = {id: key["key"] for id, key in repository.deploy_keys.items()}
        for branch in repository.line("branch", "--format=%(refname:short)").split():
            for kind, listing in (("commit", ["rev-list"]), ("file", ["ls-tree", "-r", "--name-only"])):
                seen |= {(kind, name, branch, item): True for item in repository.line(*listing, branch).split()}
    return seen


def upgrade(rig, project):
    before, pods = what_users_see(rig), rig.uids("pods")
    repositories = list(rig.git.repositories)
    project.load().apply()
    rig.assert_settled()
    after = what_users_see(rig)
    assert {key: after.get(key) for key in before} == before
    assert (rig.uids("pods"), rig.git.repositories) == (pods, repositories)


def deploy_the_first_add_ons(rig, tmp_path, **library):
    project = Project(rig, tmp_path / "project", "since_0_1.py")
    for name in ("existing", "protected"):
        rig.git.create(name)
    project.load(**library).apply()
    # Each of the five Fluxes has two controllers. Six other add-ons have one Pod each.
    eventually(lambda: len(rig.items("pods")) == 16)
    return project


@pytest.mark.long
@pytest.mark.parametrize("version", [slow_case(FIRST), extra_case(SECOND), slow_case(THIRD)])
def test_the_first_add_ons_keep_every_object_pod_key_and_repository(rig, tmp_path, version):
    upgrade(rig, deploy_the_first_add_ons(rig, tmp_path, **library_of(version, tmp_path / "library")))


@pytest.mark.parametrize("vendored", [pytest.param(True, id="vendored"), extra_case(False, id="downloaded")])
@pytest.mark.parametrize("version", [slow_case(SECOND), slow_case(THIRD)])
def test_so_do_charts_gitlab_flux_objects_write_only_values_and_moved_objects(rig, tmp_path, version, vendored):
    project, library = Project(rig, tmp_path / "project", "since_0_2.py"), library_of(version, tmp_path / "library")
    for url, content in stand_ins().items():
        rig.mirror.add(url, content)
    contents = {
        "crds/gadgets.yaml": charts.crd("Gadget"),
        "templates/widgets.yaml": charts.when("installCRDs", charts.crd("Widget")),
        "templates/web.yaml": samples.workload("web"),
    }
    charts.Chart(rig).publish(contents)
    rig.workspace.environment["TF_VAR_word"] = "a write-only value"
    if vendored:
        project.vendor(**library)
    files, downloads = project.vendored_files(), len(rig.mirror.requests)
    for step in ("first", "move"):
        project.load(STEP=step, **library).apply()
    assert (rig.names("widgets,clusterissuers"), rig.secret("login", "default")["password"], rig.deleted()) == (
        ["first", "own"],
        "a write-only value",
        [],
    )
    assert "name: team" in rig.git.find("gitops", "acme/platform").read("main", "clusters/upgraded/kube-addons.yaml")

    upgrade(rig, project)
    assert "a write-only value" not in rig.state()
    if vendored:
        project.vendor("--check")
        assert (project.vendored_files(), rig.mirror.requests[downloads:]) == (files, [])


@slow
@pytest.mark.long
@pytest.mark.own_control_plane
@pytest.mark.timeout(1500)
def test_so_do_templated_crds_write_only_chart_values_argo_cd_its_add_ons_and_a_role(rig, tmp_path):
    project, library = Project(rig, tmp_path / "project", "since_0_3.py"), library_of(THIRD, tmp_path / "library")
    Argo(rig)
    for chart in (charts.Chart(rig, name) for name in ("shop", "scratch", "handed")):
        web = samples.workload("web")
        web["spec"]["template"]["spec"]["serviceAccountName"] = chart.name
        if chart.name == "shop":
            # An upgrade of this release would restart its Pod.
            web["spec"]["template"]["metadata"]["annotations"] = {"restart": "RANDOM"}
        objects = samples.dump([web, samples.thing("v1", "ServiceAccount", chart.name)])
        contents = {
            "crds/gadgets.yaml": chart.crd("Gadget"),
            "templates/widgets.yaml": charts.when("installCRDs", chart.crd("Widget")),
            "templates/web.yaml": objects.replace("RANDOM", "{{ randAlpha 9 }}"),
        }
        # Under the policy DESTROY, that release left such a CRD to Helm.
        chart.publish(contents | ({"templates/loose.yaml": chart.crd("Loose")} if chart.name == "scratch" else {}))
    rig.workspace.environment |= {"TF_VAR_word": "a write-only value", "CLUSTER_CREDENTIAL": credential_of(rig)}
    project.adjust = lambda configuration: with_stand_in_role(configuration, rig.workspace.folder)
    with on_aws(rig) as aws:
        for step in ("first", ""):
            project.load(STEP=step, **library).apply()
        assert rig.names("applications.argoproj.io", "argocd") == [
            "addon-api",
            "addon-handed",
            "addon-handed-2",
            "root",
        ]
        before, revisions = (dict(aws.associations), aws.roles()), rig.uids("secrets", "shop")
        upgrade(rig, project)
        assert ((aws.associations, aws.roles()), rig.uids("secrets", "shop")) == (before, revisions)
        assert [len(role["attached"]) for role in aws.roles().values()] == [1]
        assert (charts.Chart(rig).received()["password"], "a write-only value" in rig.state()) == (
            "a write-only value",
            False,
        )

        # The shorter wait comes with the next upgrade.
        def waits():
            (release,) = (
                item
                for item in json.loads(rig.state())["resources"]
                if item["name"].endswith("shop__shop") and item["type"] == "helm_release"
            )
            return [release["instances"][0]["attributes"][name] for name in ("timeout", "wait")]

        assert waits() == [3600, True]
        rig.workspace.environment["TF_VAR_size"] = "1"
        project.load().apply()
        rig.assert_settled()
        assert waits() == [900, False]

        # The moved CRDs still follow their policy.
        rig.workspace.destroy()
    assert {name.partition(".")[2] for name in rig.names("crds") if "example" in name} == {
        "shop.example.com",
        "handed.example.com",
    }


@slow
def test_a_custom_resource_cannot_leave_its_chart_before_a_claim_policy_knows_of_it(rig):
    shop = charts.Chart(rig)
    shop.publish({"crds/a.yaml": shop.crd("Widget"), "templates/a.yaml": charts.when("on", shop.thing("Widget"))})
    source = (
        f"HelmRelease(stack, 'shop', cluster=cluster, chart=HelmChart.repository({charts.REPOSITORY!r}, 'shop'), "
        "version='1.0.0', namespace='shop', values=dict(on={}))"
    )
    load_released(rig, source.format(True), THIRD).apply()
    assert "before a claim policy knows of it" in failure(rig.load(app_of(source.format(False))).plan)


@extra
@pytest.mark.long
def test_the_changelogs_steps_take_the_catalogue_on_its_real_charts_to_today(rig):
    for kind in (Cilium, ExternalDns, KubePrometheusStack, Traefik):
        rig.mirror.add(archive_url(kind), real_archive(kind).read_bytes())
    source = """
after = dict(cluster=cluster, depends_on=[Cilium(stack, "network", cluster=cluster, pod_cidrs=["10.244.0.0/16"])])
ExternalDns(stack, "dns", provider=DnsProvider.route53(), **after)
KubePrometheusStack(stack, "monitoring", **after{monitoring})
Traefik(stack, "public", **after)
Traefik(stack, "internal", release_name="internal", **after{internal})
"""
    steps = {"monitoring": ", ephemeral=True", "internal": ", default_class=False"}
    load_released(rig, source.format(**dict.fromkeys(steps, "")), SECOND).apply()
    kinds = "crds,daemonsets,deployments,ingressclasses,namespaces,services"
    before = rig.uids(kinds)
    for step, fix in steps.items():
        with pytest.raises(ConfigError, match=fix.removeprefix(", ")):
            rig.load(app_of(source.format(**steps | {step: ""})))
    rig.deploy(app_of(source.format(**steps)))
    assert rig.uids(kinds) == before


@extra
def test_cdk_terrain_finds_nothing_to_change_in_what_cdktf_has_deployed(rig, tmp_path):
    project = deploy_the_first_add_ons(rig, tmp_path)
    app = project.folder / "main.py"
    app.write_text(for_cdktn(app.read_text()))
    project.load()
    rig.assert_settled()


@pytest.mark.parametrize("version", [FIRST, slow_case(SECOND)])
def test_released_state_can_be_refreshed_and_destroyed(rig, version):
    objects = [samples.config_map("settings"), samples.workload("web")]
    load_released(rig, source_of({"a": objects}), version).apply()
    rig.load(manifests(objects, "a")).apply("-refresh-only")
    rig.workspace.destroy()
    assert rig.items("deployments") == []


def source_of(constructs, options=""):
    return "\n".join(
        f"Manifests(stack, {id!r}, cluster=cluster, source=ManifestSource.objects({objects!r}), {options})"
        for id, objects in constructs.items()
    )


@pytest.mark.usefixtures("engine")
@pytest.mark.parametrize("version", [FIRST, extra_case(SECOND)])
@slow
def test_an_app_that_is_rearranged_in_the_same_deploy_stops_until_it_says_how_and_loses_nothing(rig, version):
    role, scaling = (
        "rbac.authorization.k8s.io/v1",
        {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "A", "name": "a"}, "maxReplicas": 2},
    )

    def objects(namespace, **data):
        return [
            samples.config_map("spelled", namespace, **data),
            samples.config_map("implied", None if namespace else "default"),
            samples.thing(role, "ClusterRole", "stray", namespace),
            samples.thing("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec=scaling),
            samples.workload("web"),
        ]

    first, other = objects("default", a="1", b="2"), [samples.config_map("other")]
    load_released(rig, source_of({"a": first, "b": other}), version).apply()
    for rearranged in ({"x": first, "y": other}, {"b": [*first, *other]}):
        message = failure(rig.load(app_of(source_of(rearranged))).plan)
        assert "Deploy once with the app as it was, or name that add-on in moved_from=" in message
    rig.deploy(app_of(source_of({"b": [*first, *other]}, "moved_from='a'")))

    # Afterwards anything goes: a new name, new spellings, a field less and an object more.
    rig.deploy(app_of(source_of({"c": [*objects(None, a="1"), *other, samples.config_map("new")]})))
    assert (rig.get("configmap", "spelled", "default")["data"], rig.deleted()) == ({"a": "1"}, [])
