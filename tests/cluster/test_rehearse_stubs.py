"""`kube-addons rehearse` on stacks that hold more than add-ons."""

import json

import pytest
from cdktf import App, DataResource, Fn, TerraformDataSource, TerraformHclModule, TerraformResource, TerraformStack

from kube_addons import Cluster, GitHubRepository, Manifests, ManifestSource
from kube_addons.sandbox import rehearse

from ..support import samples
from ..support.apps import manifests, synth_to, variable
from ..support.commands import in_process
from ..support.flux import BareFlux, real_crds
from ..support.marks import extra, slow

pytestmark = pytest.mark.usefixtures("on_shared_control_plane")


def block(stack, kind, id, construct=TerraformResource, **arguments):
    made = construct(stack, id, terraform_resource_type=kind)
    for name, value in arguments.items():
        made.add_override(name, value)
    return made


def expect(stack, id, value, wanted):
    """Fails the rehearsal unless the value is that one."""
    condition = {"condition": f"${{self.input == {json.dumps(wanted)}}}", "error_message": f"{id} is wrong"}
    checked = DataResource(stack, id)
    checked.add_override("input", value)
    checked.add_override("lifecycle.postcondition", [condition])


def unchecked_app(folder):
    """CDKTF would ask for a provider construct for each of these."""
    return App(outdir=str(folder), skip_validation=True)


def test_what_has_no_stand_in_is_never_run_and_random_is(tmp_path):
    app = unchecked_app(tmp_path / "out")
    stack = TerraformStack(app, "test")
    program = block(stack, "external", "program", TerraformDataSource, program=["touch", str(tmp_path / "ran")])
    block(stack, "local_file", "file", filename=str(tmp_path / "ran"), content=program.get_string_attribute("result.a"))
    bucket = block(stack, "aws_s3_bucket", "logs", bucket="acme-logs")
    subnets = block(stack, "aws_subnet", "private", count=2)
    network = TerraformHclModule(stack, "network", source="example.com/acme/network/aws")
    password = block(stack, "random_password", "database", length=19)
    expect(stack, "argument", bucket.get_string_attribute("bucket"), "acme-logs")
    expect(stack, "splat", '${join(",", aws_subnet.private[*].id)}', "stub-private")
    expect(stack, "given", '${module.network.zones["a"].size + module.network.port}', 450)
    expect(stack, "text", "aws_s3_bucket.logs.arn", "aws_s3_bucket.logs.arn")
    expect(stack, "random", "${nonsensitive(length(random_password.database.result))}", 19)
    objects = [
        samples.config_map(
            "a", "theirs", arn=bucket.get_string_attribute("arn"), word=password.get_string_attribute("result")
        )
    ]
    cluster = Cluster.from_kubeconfig(stack, "cluster")
    Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects), depends_on=[network, subnets])
    app.synth()
    (tmp_path / "stubs.yaml").write_text("module.network.zones: {a: {size: 7}}\n")
    result = in_process("rehearse", tmp_path / "out", "--offline", "--json", "--stub-file", tmp_path / "stubs.yaml")
    assert (result.returncode, (tmp_path / "ran").exists()) == (0, False), result.stdout + result.stderr
    assert {stub["address"]: stub["source"] for stub in json.loads(result.stdout)["stacks"][0]["stubs"]} == {
        "aws_s3_bucket.logs.arn": "placeholder",
        "aws_s3_bucket.logs.bucket": "argument",
        "aws_subnet.private[*].id": "placeholder",
        "data.external.program": "unread",
        "local_file.file": "unread",
        "module.network.port": "placeholder",
        "module.network.zones": "given",
    }


@extra
def test_an_error_that_a_placeholder_caused_names_the_flag_that_mends_it(tmp_path):
    def app(stack, cluster):
        module = TerraformHclModule(stack, "sizing", source="example.com/acme/sizing/aws")
        web = samples.workload("web")
        web["spec"]["template"]["spec"]["containers"][0]["resources"] = {
            "limits": {"memory": module.get_string("memory")}
        }
        manifests([web])(stack, cluster)
        Manifests(
            stack,
            "other",
            cluster=cluster,
            source=ManifestSource.objects([samples.config_map("a", a=module.get_string("a"))]),
        )

    folder = synth_to(tmp_path / "out", app)
    result = in_process("rehearse", folder, "--offline")
    assert (result.returncode, result.stdout.split("pass:")[1].split()) == (1, ["--stub", "module.sizing.memory=VALUE"])
    assert in_process("rehearse", folder, "--offline", "--stub", "module.sizing.memory=1Gi").returncode == 0


def test_a_given_value_is_not_quoted_by_an_expression_that_fails(tmp_path):
    def app(stack, cluster):
        module = TerraformHclModule(stack, "vault", source="example.com/acme/vault/aws")
        DataResource(stack, "parsed").add_override("input", Fn.jsondecode(module.get_string("value")))

    report = str(rehearse(synth_to(tmp_path / "out", app), stubs={"module.vault.value": "marker"}))
    assert ("jsondecode" in report, "marker" in report) == (True, False), report


@extra
def test_stacks_that_read_each_other_run_in_order_on_one_cluster(tmp_path):
    def app(folder, size):
        app = App(outdir=str(tmp_path / folder))
        # By name, the one that must come second is first.
        base, apps = TerraformStack(app, "base"), TerraformStack(app, "apps")
        made = DataResource(base, "name", input={"a": f"widget-{size}"}).get_string_attribute("output.a")
        manifests([samples.crd("Widget", "example.com")])(base, Cluster.from_kubeconfig(base, "cluster"))
        widget = samples.thing("example.com/v1", "Widget", "a", "default", spec={"name": made})
        manifests([widget])(apps, Cluster.from_kubeconfig(apps, "same"))
        expect(apps, "value", made, f"widget-{size}")
        app.synth()
        return app.outdir

    steps = []
    report = rehearse(app("new", 2), upgrade_from=app("old", 1), progress=steps.append)
    assert (report.ok, [stack.stubs for stack in report.stacks]) == (True, [[], []]), str(report)
    assert [step.partition(" (")[0] for step in steps if "applying" in step or "destroying" in step] == [
        *("base: applying the old version", "apps: applying the old version", "base: applying the upgrade"),
        *("apps: applying the upgrade", "apps: destroying", "base: destroying"),
    ]
    alone = rehearse(tmp_path / "new/stacks/apps")
    assert "--stub data.terraform_remote_state.cross-stack-reference-input-base.outputs." in str(alone)


@slow
def test_a_sync_that_cannot_start_fails_with_its_cause(tmp_path):
    flux = BareFlux(None, "flux", crds=real_crds("GitRepository", "Kustomization"))
    app = flux.app(GitHubRepository(owner="acme", name="gitops", commit=False), wait_for_sync="1h")
    assert "is not ready. The path ./clusters/test was not found" in str(rehearse(synth_to(tmp_path, app)))


@extra
def test_a_module_may_name_the_cluster_of_two_stacks_and_a_repository(tmp_path):
    app = App(outdir=str(tmp_path / "out"))
    base, apps = TerraformStack(app, "base"), TerraformStack(app, "apps")
    module = TerraformHclModule(base, "platform", source="example.com/acme/platform/aws")
    first, second = (
        Cluster.from_credentials(stack, "cluster", host=module.get_string("endpoint"), token=variable(stack, "token"))
        for stack in (base, apps)
    )
    repository = GitHubRepository(owner="acme", name=module.get_string("repository"))
    BareFlux(None, "flux").app(repository)(base, first)
    manifests([samples.crd("Widget", "example.com")])(base, first)
    manifests([samples.thing("example.com/v1", "Widget", "a", "default")])(apps, second)
    app.synth()
    report = rehearse(app.outdir)
    assert report.ok, str(report)
