"""Any chart as an add-on: its CRDs are upgraded and kept, and Helm gets to delete nothing that holds data."""

import json

import pytest
from cdktf import TerraformVariable

from kube_addons import Cluster, HelmChart, HelmRelease, Manifests, ManifestSource, RemovalPolicy
from kube_addons_providers.helm import Release

from ..support import charts, samples
from ..support.apps import late, set_variables, variable
from ..support.charts import CLAIM, KEEP, annotated, crd, shop, sub_chart, when
from ..support.edits import failure, lines_to_add

WIDGET = samples.thing("example.com/v1", "Widget", "first")
CRD = "apiextensions.k8s.io/CustomResourceDefinition"


def received(rig):
    return json.loads(rig.get("configmap", "received", "shop")["data"]["values"])


def with_every_kind_of_crd(*versions, more=()):
    return {
        "values.yaml": {"crds": {"enabled": True}, "extra": {"enabled": False}},
        "crds/gadgets.yaml": samples.dump([crd("Gadget", *versions), *more]),
        "templates/widgets.yaml": when("crds.enabled", crd("Widget", *versions)),
        "templates/web.yaml": samples.workload("web"),
        # A template may use a kind of the chart's own.
        "templates/gadget.yaml": samples.thing("example.com/v1", "Gadget", "built-in"),
        **sub_chart("part", {"crds/parts.json": json.dumps(crd("Part", *versions))}),
        **sub_chart("extra", {"crds/extras.yaml": crd("Extra")}),
    }


EXTRA = [{"name": "extra", "version": "1.0.0", "condition": "extra.enabled"}, {"name": "part", "version": "1.0.0"}]


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])
def test_crds_of_every_kind_come_first_are_upgraded_and_outlast_a_destroy(rig, tofu):
    rig.start_over(tofu=tofu)
    metadata = {"dependencies": EXTRA, "kubeVersion": ">= 1.25.0-0"}
    charts.publish(rig, with_every_kind_of_crd("v1", more=[crd("Old")]), **metadata)
    charts.publish(rig, with_every_kind_of_crd("v1", "v2"), "2.0.0", **metadata)
    dashboard = '${DS_PROMETHEUS} %{if} "x" \\'
    options = {"crd_switch": "crds.enabled", "objects": [WIDGET], "pod_security": "baseline"}
    rig.deploy(shop(values={"dashboard": dashboard}, **options))
    assert rig.names("crds") == [f"{name}.example.com" for name in ("gadgets", "olds", "parts", "widgets")]
    assert (received(rig)["dashboard"], received(rig)["crds"]) == (dashboard, {"enabled": False})
    assert rig.get("namespace", "shop")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "baseline"
    resources = [request["objectRef"]["resource"] for request in rig.requests() if "objectRef" in request]
    assert max(index for index, name in enumerate(resources) if name == "replicasets") < resources.index("widgets")
    before = rig.uids("crds,widgets,namespaces")

    rig.deploy(shop(version="2.0.0", **options))
    versions = {item["spec"]["names"]["kind"]: len(item["spec"]["versions"]) for item in rig.items("crds")}
    assert versions == {"Gadget": 2, "Old": 1, "Part": 2, "Widget": 2}
    rig.workspace.destroy()
    assert rig.uids("crds,widgets,namespaces") == before
    assert rig.names("deployments,gadgets") == []


def test_a_chart_that_lets_helm_delete_data_stops_the_first_plan(rig):
    claim = samples.thing("v1", "PersistentVolumeClaim", "data", spec=CLAIM)
    listed = {"apiVersion": "v1", "kind": "List", "items": [annotated(samples.namespace("listed"), KEEP)]}
    hook = {**KEEP, "helm.sh/hook": "pre-rollback"}
    contents = {
        "templates/lasting.yaml": samples.dump([crd("Widget"), samples.namespace("team"), listed]),
        "templates/kept.yaml": annotated(samples.namespace("kept"), KEEP),
        "templates/hooks.yaml": samples.dump(
            [annotated(item, hook) for item in (samples.namespace("hook"), crd("Hook"))]
        ),
        "templates/prose.yaml": samples.config_map("prose", text="kind: Namespace"),
        **sub_chart("part", {"templates/claim.yaml": json.dumps(claim)}),
    }
    charts.publish(rig, contents)
    message = failure(rig.load(shop()).plan)
    named = message.partition("The chart of shop holds ")[2].partition(". Helm would delete")[0]
    assert sorted(named.split(", ")) == [
        f"{CRD}/widgets.example.com",
        "core/Namespace/hook",
        "core/Namespace/listed",
        "core/Namespace/team",
        "core/PersistentVolumeClaim/shop/data",
    ]
    assert all(way in message for way in ("crd_switch=", "resource-policy: keep", "Manifests", "RemovalPolicy.DESTROY"))
    assert "turns no CRD on or off" in failure(rig.load(shop(crd_switch="crd.enabled")).plan)

    rig.load(shop(removal=RemovalPolicy.DESTROY)).apply()
    assert rig.get("pvc", "data", "shop")["status"]["phase"] == "Bound"
    # The first plan under the other policy sees that Helm holds them, though the chart no longer does.
    charts.publish(rig, {}, "2.0.0")
    assert failure(rig.load(shop(version="2.0.0")).plan).count("kubectl annotate") == 3
    rig.load(shop(removal=RemovalPolicy.DESTROY)).destroy()
    assert rig.names("crds,pvc") == []


def test_what_a_chart_marks_as_kept_stays_helms_to_upgrade(rig):
    for version, served in (("1.0.0", ["v1"]), ("2.0.0", ["v1", "v2"])):
        charts.publish(rig, {"templates/crd.yaml": annotated(crd("Widget", *served), KEEP)}, version)
        rig.load(shop(version=version, namespace="default")).apply()
    rig.workspace.destroy()
    live = rig.get("crd", "widgets.example.com")
    assert len(live["spec"]["versions"]) == 2
    assert not [entry for entry in live["metadata"]["managedFields"] if entry["manager"].startswith("kube-addons")]


def test_taking_over_a_release_deletes_nothing_that_it_held(rig):
    claim = samples.thing("v1", "PersistentVolumeClaim", "data", spec=CLAIM)
    commented = samples.dump([crd("Gadget")]).replace("metadata:\n", "metadata:\n  annotations:\n    # None yet.\n")
    templated = {"templates/crds.yaml": when("installCRDs", crd("Widget"))}
    templated["templates/more.yaml"] = f"{{{{- if .Values.installCRDs }}}}\n{commented}{{{{- end }}}}\n"
    templated["values.yaml"] = {"installCRDs": True}
    old = charts.publish(rig, {**templated, "templates/old.yaml": samples.dump([crd("Old"), claim])}, "0.9.0")
    charts.publish(rig, templated)
    rig.sandbox.run("helm", "install", "shop", old, "--namespace=shop", "--create-namespace")
    rig.apply_as("user", WIDGET)
    before = rig.uids("crds,widgets,pvc,namespaces")

    misnamed = failure(rig.load(shop(crd_switch="installCRDs", release_name="store")).plan)
    assert "gadgets.example.com, widgets.example.com belong to the release shop/shop" in misnamed
    commands = failure(rig.load(shop(crd_switch="installCRDs")).apply).split("kubectl ")[1:]
    assert [command.split()[1:3] for command in commands] == [
        ["customresourcedefinition", "olds.example.com"],
        ["persistentvolumeclaim", "data"],
    ]
    for command in commands:
        rig.kubectl(*command.split())
    rig.deploy(shop(crd_switch="installCRDs"))
    assert "shop-1.0.0" in rig.sandbox.run("helm", "list", "--all-namespaces")
    rig.workspace.destroy()
    assert rig.uids("crds,widgets,pvc,namespaces") == before


def test_it_converges_when_the_cluster_and_values_are_unknown_until_the_apply(rig):
    account = samples.thing("v1", "ServiceAccount", "ROLE")
    contents = {
        **with_every_kind_of_crd("v1"),
        "templates/account.yaml": samples.dump([account]).replace("ROLE", '{{ required "" .Values.role }}'),
    }
    charts.publish(rig, contents, dependencies=EXTRA)
    api = rig.sandbox.cluster.api

    def app(stack, _):
        host, role = late(stack, "host", api.url), late(stack, "role", "reader")
        token = variable(stack, "token", sensitive=True)
        cluster = Cluster.from_credentials(stack, "new", host=host, ca_certificate=api.ca_certificate, token=token)
        with_extra = TerraformVariable(stack, "extra", type="bool").boolean_value
        values = [{"role": role, "extra": {"enabled": with_extra}}, late(stack, "layer", "a: 1")]
        shop(values=values, crd_switch="crds.enabled", objects=[WIDGET])(stack, cluster)

    set_variables(rig.workspace, token=api.token, extra=True)
    rig.deploy(app)
    assert (received(rig)["role"], received(rig)["a"]) == ("reader", 1)
    assert rig.names("widgets") == ["first"]
    assert "extras.example.com" in rig.names("crds")


@pytest.mark.parametrize(
    ("values", "problem"),
    [
        ("store: true", "holds core/PersistentVolumeClaim/shop/data. Helm would delete"),
        ("extra: {enabled: true}", "turns a sub-chart with CRDs on or off"),
    ],
    ids=["claim", "sub-chart"],
)
def test_a_value_that_is_unknown_at_plan_time_stops_the_apply_ahead_of_the_release(rig, values, problem):
    contents = {
        "values.yaml": {"extra": {"enabled": False}},
        "templates/claim.yaml": when("store", samples.thing("v1", "PersistentVolumeClaim", "data", spec=CLAIM)),
        **sub_chart("extra", {"crds/extras.yaml": crd("Extra")}),
    }
    charts.publish(rig, contents, dependencies=EXTRA[:1])
    rig.load(lambda stack, cluster: shop(values=late(stack, "values", values))(stack, cluster))
    assert problem in failure(rig.workspace.apply)
    assert rig.get("configmap", "received", "shop") is None


def test_a_crd_is_never_applied_with_a_stand_in(rig):
    definition = annotated(crd("Widget"), {"issuer": "VALUE"})
    charts.publish(rig, {"templates/crd.yaml": when("on", definition).replace("VALUE", "{{ .Values.issuer }}")})
    rig.load(lambda stack, cluster: shop(values={"issuer": late(stack, "it", "a")}, crd_switch="on")(stack, cluster))
    assert f"{CRD}/widgets.example.com needs a value of shop that comes from a resource" in failure(rig.workspace.plan)


def test_a_bare_release_and_its_manifests_become_one_add_on_which_is_renamed_and_disabled(rig):
    archive = charts.publish(rig, {"crds/widgets.yaml": crd("Widget")})
    objects = [samples.config_map("settings", "shop")]

    def by_hand(stack, cluster):
        source = ManifestSource.objects([samples.namespace("shop"), crd("Widget"), *objects])
        base = Manifests(stack, "base", cluster=cluster, source=source)
        options = {"name": "shop", "namespace": "shop", "provider": cluster.provider("helm"), "depends_on": [base]}
        Release(stack, "bare_release", chart=str(archive), **options)

    rig.load(by_hand).apply()
    before = rig.uids("crds,configmaps,namespaces")
    listed = {"bare_release": [], "base": [f"{CRD}/widgets.example.com"]}
    rig.deploy(shop(objects=objects, moved_from=listed))
    assert lines_to_add(failure(rig.load(shop("store", objects=objects)).plan)) == [("store", "shop")]
    rig.deploy(shop("store", objects=objects, moved_from="shop"))
    assert (rig.uids("crds,configmaps,namespaces"), rig.deleted()) == (before, [])

    rig.deploy(shop("store", objects=objects, enabled=False))
    assert rig.names("crds,configmaps", "shop") == ["kube-root-ca.crt", "widgets.example.com"]


def test_an_edit_to_a_local_chart_upgrades_it_and_its_crds_can_be_handed_over(rig, tmp_path):
    def write(text):
        contents = {"crds/widgets.yaml": crd("Widget"), "templates/a.yaml": samples.config_map("a", text=text)}
        for path, content in charts.files("shop", "1.0.0", contents).items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_text(content)

    def app(**options):
        options |= {"chart": HelmChart.local(tmp_path), "removal": RemovalPolicy.DESTROY}
        return lambda stack, cluster: HelmRelease(stack, "it", cluster=cluster, namespace="shop", **options)

    write("old")
    rig.load(app()).apply()
    write("new")
    rig.deploy(app(manage_crds=False))
    assert rig.get("configmap", "a", "shop")["data"] == {"text": "new"}
    assert rig.names("crds") == ["widgets.example.com"]
