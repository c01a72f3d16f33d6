"""`kube-addons diff`, on real plans."""

import base64
import json
import os
import pty
import re
import subprocess

import pytest
from cdktf import DataResource, TerraformResource, TerraformVariable

from kube_addons import Calico, Flux, FluxObject, FluxSync, Manifests, ManifestSource, RemovalPolicy, WriteOnly

from ..support import charts, samples
from ..support.apps import manifests, set_variables, variable
from ..support.commands import app_folder, diff_of_plan, entries, kube_addons_in
from ..support.docs import assert_shown
from ..support.edits import several

FORMATS = ("text", "markdown", "json")


def widgets(*versions, **properties):
    crd = samples.crd("Widget", "example.com", versions=versions)
    spec = {"type": "object", "properties": properties}
    for version in crd["spec"]["versions"]:
        version["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    return crd


def test_an_upgrade_reads_as_the_docs_show(rig):
    rig.git.create("gitops")
    text, size = {"type": "string"}, {"type": "object", "properties": {"width": {"type": "integer"}}}
    charts.publish(rig, {"templates/old.yaml": samples.config_map("legacy")})
    charts.publish(rig, {"templates/new.yaml": samples.thing("v1", "ServiceAccount", "worker")}, "1.1.0")
    set_variables(rig.workspace, password="first-marker")

    def app(new):
        def build(stack, cluster):
            password = variable(stack, "password", sensitive=True)
            web = samples.workload("web", replicas=3 if new else 2)
            web["spec"]["template"]["spec"]["containers"][0]["image"] = f"example.com/app:{1 + new}"
            objects = [web, samples.thing("v1", "Secret", "login", stringData={"password": password})]
            objects.append(
                widgets("v1", colour=text, size=size) if new else widgets("v1beta1", "v1", colour=text, shape=text)
            )
            objects += [] if new else [samples.config_map("old-settings"), samples.namespace("legacy")]
            Manifests(stack, "apps", cluster=cluster, source=ManifestSource.objects(objects))
            charts.shop(version=f"1.{int(new)}.0", values={"replicas": 1 + new})(stack, cluster)
            sync = FluxSync(interval="5m0s" if new else "10m0s")
            Flux(stack, "flux", cluster=cluster, repository=rig.repository(), install=samples.small_flux(), sync=sync)

        return build

    rig.load(app(False)).apply()
    set_variables(rig.workspace, password="second-marker")
    rig.load(app(True))
    assert_shown("diff.md", "kube-addons diff", diff_of_plan(rig).stdout.replace("plan:", "production:", 1))


def test_a_first_deploy_of_flux_and_calico_fits_in_60_lines(rig):
    samples.serve_upstream(rig.mirror)
    kinds = [f"Kind{letter}{number}" for letter in "abcde" for number in range(6)]
    rig.mirror.add(samples.CALICO_CRDS_URL.format("v3.32.1"), samples.dump(samples.calico_crds(*kinds)))

    def app(stack, cluster):
        calico = Calico(stack, "calico", cluster=cluster)
        Flux(stack, "flux", cluster=cluster, repository=rig.repository(create=True), depends_on=[calico])

    rig.load(app)
    lines = diff_of_plan(rig).stdout.splitlines()
    assert (len(lines) <= 60, max(map(len, lines)) <= 120) == (True, True), "\n".join(lines)
    assert [line.partition(":")[0] for line in lines if "CustomResourceDefinition" in line] == [
        f"+ CustomResourceDefinition ({count})" for count in (32, 11)
    ]


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])
def test_nothing_sensitive_is_printed_in_any_format(rig, tofu):
    rig.start_over(tofu=tofu)
    charts.publish(rig, {})

    def app(revision):
        def build(stack, cluster):
            secret = variable(stack, "secret", sensitive=True)
            pairs = TerraformVariable(stack, "pairs", type="map(string)", sensitive=True).value
            web = samples.workload("web", annotations={"token": secret})
            web["spec"]["template"]["spec"]["containers"][0]["env"] = [{"name": secret, "value": "a"}]
            hidden = WriteOnly.variable(stack, "hidden", revision=revision)
            objects = [
                web,
                samples.config_map("text", script=f"line\n{secret}\nline\n"),
                {**samples.config_map("pairs"), "data": pairs},
                samples.thing(
                    "v1", "Secret", "login", stringData={"a": secret, "plain": f"marker-{revision}", "b": hidden}
                ),
            ]
            Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects), wait=False)
            charts.shop(values=[{"size": revision}, {"nested": {"password": secret}}])(stack, cluster)
            DataResource(stack, "own").add_override("input", secret)

        return build

    printed = ""
    for revision in (1, 2):
        set_variables(
            rig.workspace, secret=f"marker-{revision}", pairs={f"marker-key-{revision}": "marker"}, hidden="marker"
        )
        rig.load(app(revision))
        flags = ("--full", *["--tofu"] * tofu)
        outputs = [diff_of_plan(rig, f"--format={format}", *flags).stdout for format in FORMATS]
        printed += "".join(outputs)
        rig.workspace.run("apply", "plan")
    assert re.findall(f".*(?:marker|{base64.b64encode(b'marker').decode()}).*", printed) == []
    for line in (
        "values.size: 1 -> 2",
        "values.nested.password: (hidden) -> (hidden)",
        "data.plain: (hidden) -> (hidden)",
        "-     data.(hidden): (hidden)",
        "write-only values are written",
    ):
        assert line in outputs[0]
    assert "~ terraform_data own (input" in outputs[0]


def test_text_from_a_manifest_stays_text(rig):
    hostile = "```\n# <img src=x> @everyone \x1b[2J\n````"
    rig.deploy(manifests([samples.config_map("a", short="1", long="a\nb\n")]))
    rig.load(manifests([samples.config_map("a", short="\x1b[2J```", long=f"a\n{hostile}\n")]))
    heading, _, opening, *body, closing = diff_of_plan(rig, "--format=markdown").stdout.splitlines()
    assert (heading, opening, closing) == ("### ` plan `: 1 changed", "`````diff", "`````")
    assert "+     # <img src=x> @everyone \\x1b[2J" in body
    assert "\x1b" not in diff_of_plan(rig).stdout

    controller, terminal = pty.openpty()
    kube_addons_in(rig, "diff", rig.workspace.folder / "plan", capture_output=False, stdout=terminal)
    shown = os.read(controller, 10_000).decode()
    for descriptor in (controller, terminal):
        os.close(descriptor)
    assert "\x1b[33m~ ConfigMap a\x1b[0m" in shown
    assert set(re.findall(r"\x1b\[[\d;]*(.)", shown)) == {"m"}


def test_it_tells_deleted_from_kept_moved_and_drifted(rig):
    widget, crd = samples.thing("example.com/v1", "Widget", "a", "default"), samples.crd("Widget", "example.com")
    settings, drifting, shared = (
        samples.config_map("settings"),
        samples.config_map("drifting", a="1"),
        samples.namespace("shared"),
    )
    destroy = {"removal": RemovalPolicy.DESTROY}
    rig.deploy(
        several(
            rig,
            {
                "a": [crd, settings, shared],
                "team/b": {"objects": [drifting, shared, samples.namespace("b")], **destroy},
            },
        )
    )
    rig.deploy(
        several(
            rig,
            {
                "a": [crd, settings, shared],
                "team/b": {"objects": [drifting, shared, samples.namespace("b"), widget], **destroy},
            },
        )
    )
    rig.kubectl("patch", "configmap", "drifting", "-p", '{"data": {"a": "2"}}')
    rig.load(several(rig, {"a": [shared], "team/b": {"objects": [drifting, settings], "moved_from": "a"}}))
    assert entries(rig) == {
        ("a", "kept", "CustomResourceDefinition", "widgets.example.com"): [],
        ("team/b", "deleted", "Namespace", "b"): ["with all that is in it"],
        ("team/b", "deleted", "Widget", "a"): [],
        ("team/b", "changed", "ConfigMap", "drifting"): ["edited in the cluster, which the deploy undoes"],
        ("team/b", "changed", "ConfigMap", "settings"): ["moved from a"],
    }


def test_a_helper_that_stops_halfway_along_a_chain_of_moves_is_no_deletion(rig):
    one, two = samples.config_map("one"), samples.config_map("two")
    rig.deploy(several(rig, {"a": [one], "b": [two]}, url=True))
    moved_from = {"a": ["core/ConfigMap/one"], "long-gone": []}
    rig.load(several(rig, {"a": [], "b": {"objects": [one, two], "moved_from": moved_from}}, url=True))
    assert entries(rig) == {("b", "changed", "ConfigMap", "one"): ["moved from a"]}


@pytest.mark.parametrize("last", ["apply_check", "apply_records"])
def test_what_an_interrupted_deploy_made_of_an_addons_helpers_is_no_deletion(rig, last):
    rig.load(several(rig, {"a": [samples.config_map("one")]}, url=True))
    rig.workspace.run("apply", "-auto-approve", f"-target=terraform_data.a_{last}")
    rig.load(several(rig, {"b": [samples.config_map("two")]}))
    assert entries(rig) == {("b", "created", "ConfigMap", "two"): []}


def test_what_a_release_and_git_lose_is_deleted(rig):
    repository = rig.git.create("gitops")
    kept = charts.annotated(samples.config_map("kept"), charts.KEEP)
    charts.publish(rig, {"templates/a.yaml": kept, "templates/b.yaml": samples.workload("web")})

    def app(enabled):
        def build(stack, cluster):
            charts.shop(enabled=enabled)(stack, cluster)
            objects = [FluxObject.kustomization("apps", path="apps")] * enabled
            Flux(
                stack,
                "flux",
                cluster=cluster,
                repository=rig.repository(),
                install=samples.small_flux(),
                objects=objects,
            )

        return build

    rig.load(app(True)).apply()
    rig.load(app(False))
    found, seen = entries(rig), len(rig.deleted())
    assert {key[1:] for key in found} == {
        ("deleted", "Helm release", "shop/shop"),
        ("deleted", "ConfigMap", "shop/received"),
        ("deleted", "Deployment", "shop/web"),
        ("kept", "ConfigMap", "shop/kept"),
        ("kept", "Namespace", "shop"),
        ("deleted", "Git file", "clusters/test/kube-addons.yaml"),
    }
    rig.workspace.run("apply", "plan")
    assert {name for _, name in rig.deleted()[seen:] if not name.startswith("sh.helm")} == {"received", "web"}
    assert "kube-addons.yaml" not in repository.line("ls-tree", "-r", "--name-only", "main")


def test_it_plans_an_app_and_changes_nothing_and_its_exit_code_tells(rig, tmp_path):
    def app(*names):
        objects = [samples.config_map(name) for name in names]
        return app_folder(tmp_path, f"Manifests(stack, 'm', cluster=cluster, source=ManifestSource.objects({objects}))")

    def status(*arguments, **options):
        return kube_addons_in(rig, "diff", *arguments, **options).returncode

    ci = ("--detailed-exitcode", "--fail-on=delete")
    result = kube_addons_in(rig, "diff", cwd=app("a", "b"))
    assert (result.returncode, result.stdout.splitlines()[0]) == (0, "test: 2 created"), result.stderr
    stack = tmp_path / "cdktf.out/stacks/test"
    assert (status(stack, *ci), list(tmp_path.glob("*.tfstate"))) == (2, [])
    assert {request["verb"] for request in rig.requests()} <= {"get", "list"}
    environment = rig.sandbox.sealed_environment()
    subprocess.run(["terraform", "apply", "-auto-approve"], cwd=stack, env=environment, check=True, capture_output=True)
    assert status(stack.parents[1], "--stack=test", *ci) == 0
    assert status(app("a"), *ci) == 3

    subprocess.run(["terraform", "plan", "-out=saved"], cwd=stack, env=environment, check=True, capture_output=True)
    shown = subprocess.check_output(["terraform", "show", "-json", "saved"], cwd=stack, env=environment, text=True)
    piped = kube_addons_in(rig, "diff", "-", "--format=json", input=shown)
    assert json.loads(piped.stdout)["stacks"][0]["counts"] == {"deleted": 1, "kept": 0, "changed": 0, "created": 0}
    assert kube_addons_in(rig, "diff", stack / "saved").stdout.startswith("test: 1 deleted")
    assert rig.names("configmaps", "default") == ["a", "b", "kube-root-ca.crt"]
    assert [status(*wrong, *ci) for wrong in ([stack, "--stack=other"], [stack, "--var=a=b"], ["--typo"])] == [1, 1, 1]


def test_a_users_own_manifest_is_hidden_and_named_whatever_its_name(rig):
    def app(name, text):
        def build(stack, cluster):
            manifests([samples.config_map("ours")])(stack, cluster)
            own = TerraformResource(stack, "m_own_config", terraform_resource_type="kubectl_manifest")
            own.add_override("provider", stack.all_providers()[0].fqn)
            own.add_override("yaml_body", json.dumps(samples.config_map(name, "default", password=text)))

        return build

    rig.deploy(app("old", "marker-1"))
    rig.load(app("old", "marker-2"))
    assert "data.password: (hidden) -> (hidden)" in diff_of_plan(rig).stdout
    rig.load(app("new", "marker-1"))
    assert [key[1:] for key in entries(rig)] == [
        ("deleted", "ConfigMap", "default/old"),
        ("created", "ConfigMap", "default/new"),
    ]


def test_it_warns_of_what_goes_with_a_namespace_and_of_a_release_that_it_cannot_see_into(rig, tmp_path):
    claim = charts.annotated(samples.thing("v1", "PersistentVolumeClaim", "data", spec=charts.CLAIM), charts.KEEP)
    charts.publish(rig, {"templates/claim.yaml": claim})
    rig.deploy(charts.shop(removal=RemovalPolicy.DESTROY))
    rig.load(charts.shop(removal=RemovalPolicy.DESTROY, enabled=False))
    assert (
        "shop/data (kept, no longer managed; of the release)\n!     It is lost all the same" in diff_of_plan(rig).stdout
    )

    rig.load(charts.shop(removal=RemovalPolicy.DESTROY, values={"a": 1}))
    rig.workspace.run("state rm", "terraform_data.shop_release_objects")
    assert "does not show which of its objects Helm deletes" in diff_of_plan(rig).stdout

    (tmp_path / "typo.tfvars").write_text('password = "marker"x\n')
    result = kube_addons_in(rig, "diff", rig.workspace.folder, "--var-file", tmp_path / "typo.tfvars")
    assert ("typo.tfvars line 1" in result.stderr, "marker" in result.stderr) == (True, False)
    assert (result.returncode, result.stdout) == (1, "")
