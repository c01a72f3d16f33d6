"""Any chart as an add-on: its CRDs are upgraded and kept, and Helm gets to delete nothing that holds data."""

import base64
import json

import pytest
import trustme
from cdktf import TerraformVariable

from kube_addons import Cluster, ConfigSync, HelmChart, HelmOptions, Manifests, ManifestSource, RemovalPolicy, WriteOnly
from kube_addons_providers.helm import Release

from ..support import charts, samples
from ..support.apps import late, manifests, set_variables, together, variable
from ..support.charts import CLAIM, KEEP, Chart, annotated, sub_chart, when
from ..support.commands import unready
from ..support.edits import about, failure
from ..support.marks import slow
from ..support.random_edits import RBAC
from ..support.rig import eventually
from ..support.side_by_side import Destroy, PlanStops, SideBySide

CRD = "apiextensions.k8s.io/CustomResourceDefinition"
DATA = samples.thing("v1", "PersistentVolumeClaim", "data", spec=CLAIM)
EXTRA = [{"name": "extra", "version": "1.0.0", "condition": "extra.enabled"}, {"name": "part", "version": "1.0.0"}]


def with_every_kind_of_crd(chart, *versions, more=()):
    return {
        "values.yaml": {"crds": {"enabled": True}, "extra": {"enabled": False}},
        "crds/gadgets.yaml": samples.dump([chart.crd("Gadget", *versions), *more]),
        "templates/widgets.yaml": when("crds.enabled", chart.crd("Widget", *versions)),
        "templates/web.yaml": samples.workload("web"),
        # A template may use a kind of the chart's own.
        "templates/gadget.yaml": chart.thing("Gadget", "built-in"),
        **sub_chart("part", {"crds/parts.json": json.dumps(chart.crd("Part", *versions))}),
        **sub_chart("extra", {"crds/extras.yaml": chart.crd("Extra")}),
    }


@pytest.mark.long
@pytest.mark.usefixtures("engine")
class TestReleases(SideBySide):
    def case_crds_of_every_kind_come_first_are_upgraded_and_outlast_a_destroy(self, rig):
        chart, metadata = Chart(rig, "every"), {"dependencies": EXTRA, "kubeVersion": ">= 1.25.0-0"}
        chart.publish(with_every_kind_of_crd(chart, "v1", more=[chart.crd("Old")]), **metadata)
        chart.publish(with_every_kind_of_crd(chart, "v1", "v2"), "2.0.0", **metadata)
        dashboard = '${DS_PROMETHEUS} %{if} "x" \\'
        options = {"crd_switch": "crds.enabled", "objects": [chart.thing("Widget")], "pod_security": "baseline"}
        yield chart.app(values={"dashboard": dashboard}, **options)
        assert chart.versions() == {"Gadget": 1, "Old": 1, "Part": 1, "Widget": 1}
        assert (chart.received()["dashboard"], chart.received()["crds"]) == (dashboard, {"enabled": False})
        assert rig.get("namespace", "every")["metadata"]["labels"]["pod-security.kubernetes.io/enforce"] == "baseline"
        resources = [request["objectRef"]["resource"] for request in rig.requests("every")]
        assert max(index for index, name in enumerate(resources) if name == "replicasets") < resources.index("widgets")
        before = chart.lasting("widgets.every.example.com")

        yield chart.app(version="2.0.0", **options)
        assert chart.versions() == {"Gadget": 2, "Old": 1, "Part": 2, "Widget": 2}
        yield Destroy()
        assert chart.lasting("widgets.every.example.com") == before
        assert rig.names("deployments,gadgets.every.example.com", "every") == []

    def case_under_the_policy_destroy_helm_deletes_data_and_a_plan_under_the_other_stops(self, rig):
        chart = Chart(rig, "risky")
        listed = {"apiVersion": "v1", "kind": "List", "items": [annotated(samples.namespace("listed"), KEEP)]}
        contents = {
            "templates/lasting.yaml": samples.dump([chart.crd("Widget"), samples.namespace("team"), listed]),
            **sub_chart("part", {"templates/claim.yaml": json.dumps(DATA)}),
            "templates/logs.yaml": charts.deleting_claims("logs"),
        }
        chart.publish(contents)
        yield chart.app(removal=RemovalPolicy.DESTROY)
        assert eventually(lambda: rig.get("pvc", "data", "risky")["status"]["phase"] == "Bound")
        # The first plan under the other policy sees that Helm holds them, though the chart no longer does.
        chart.publish({}, "2.0.0")
        assert (yield PlanStops(chart.app(version="2.0.0"))).count("kubectl annotate") == 2
        yield Destroy()
        assert (chart.versions(), rig.get("pvc", "data", "risky")) == ({}, None)

    def case_what_a_chart_marks_as_kept_stays_helms_to_upgrade(self, rig):
        chart = Chart(rig, "marked")
        for version, served in (("1.0.0", ["v1"]), ("2.0.0", ["v1", "v2"])):
            chart.publish({"templates/crd.yaml": annotated(chart.crd("Widget", *served), KEEP)}, version)
            yield chart.app(version=version, namespace="default")
        yield Destroy()
        live = rig.get("crd", "widgets.marked.example.com")
        assert len(live["spec"]["versions"]) == 2
        assert not [entry for entry in live["metadata"]["managedFields"] if entry["manager"].startswith("kube-addons")]

    def case_an_edit_to_a_local_chart_upgrades_it_and_its_crds_can_be_handed_over(self, rig):
        chart, folder = Chart(rig, "local"), rig.sandbox.new_folder("chart")

        def app(text, **options):
            contents = {
                "crds/widgets.yaml": chart.crd("Widget"),
                "templates/a.yaml": samples.config_map("a", text=text),
            }
            charts.write(folder, "local", contents)
            return chart.app(chart=HelmChart.local(folder), version=None, removal=RemovalPolicy.DESTROY, **options)

        yield app("old")
        yield app("new", manage_crds=False)
        assert (rig.get("configmap", "a", "local")["data"], chart.versions()) == ({"text": "new"}, {"Widget": 1})

    def case_a_local_chart_travels_with_the_stack_and_with_its_dependency_as_it_is_now(self, rig):
        chart, listed = Chart(rig, "whole"), [{"name": "part", "version": "1.0.0", "repository": "file://../part"}]

        def app(text):
            """From a new checkout each time."""
            folder = rig.sandbox.new_folder("checkout")
            charts.write(folder / "part", "part", {"templates/a.yaml": samples.config_map("part", text=text)})
            charts.write(
                folder / "whole",
                "whole",
                {".helmignore": "# Not these.\nlarge/\n", "large/a": text},
                dependencies=listed,
            )
            return folder / "whole", chart.app(
                chart=HelmChart.local(folder / "whole"), version=None, helm=HelmOptions(dependency_update=True)
            )

        yield app("old")[1]
        folder, new = app("new")
        yield new
        assert rig.get("configmap", "part", "whole")["data"] == {"text": "new"}
        assert sorted(path.name for path in folder.iterdir()) == [".helmignore", "Chart.yaml", "large"]
        assert list(rig.workspace.folder.glob("assets/*/chart/whole/large")) == []
        yield app("new")[1]
        assert len(rig.names("secrets", "whole")) == 2

    def case_a_value_that_is_dropped_goes_and_the_history_has_a_bound(self, rig):
        (chart := Chart(rig, "dropped")).publish({"values.yaml": {"verbose": False}})
        for values in ({"verbose": 1}, {"verbose": True}, None):
            yield chart.app(values=values, helm=HelmOptions(max_history=2))
        assert (chart.received(), len(rig.names("secrets", "dropped"))) == ({"verbose": False}, 2)

    def case_what_else_lies_in_the_crds_folder_is_made_once_and_kept(self, rig):
        chart = Chart(rig, "folder")
        for version in ("1.0.0", "2.0.0"):
            others = [samples.config_map("extra", None, of=version), samples.thing(RBAC, "ClusterRole", "folder")]
            chart.publish({"crds/all.yaml": samples.dump([chart.crd("Widget"), *others])}, version)
            yield chart.app(version=version)
        yield Destroy()
        assert rig.get("configmap", "extra", "folder")["data"] == {"of": "1.0.0"}
        assert rig.get("clusterrole", "folder")

    def case_a_controllers_ca_stays_in_a_crd_that_has_a_placeholder_or_a_certificate(self, rig):
        chart, certificate = Chart(rig, "injected"), trustme.CA().cert_pem.bytes()
        given = {"Widget": "Cg==", "Part": base64.b64encode(certificate).decode()}
        for version in ("1.0.0", "2.0.0"):
            crds = [
                annotated(charts.with_conversion(chart.crd(kind), ca), {"v": version}) for kind, ca in given.items()
            ]
            chart.publish({"crds/all.yaml": samples.dump(crds)}, version)
        declared = manifests([charts.with_conversion(chart.crd("Gadget"), "Cg==")], "injected-crd")

        def ca_of(kind):
            return rig.get("crd", f"{kind}.{chart.group}")["spec"]["conversion"]["webhook"]["clientConfig"]["caBundle"]

        yield together(chart.app(), declared)
        assert ca_of("parts") == given["Part"]
        real, kinds = (
            base64.b64encode(rig.cluster.api.ca_certificate.encode()).decode(),
            ("widgets", "parts", "gadgets"),
        )
        for kind in kinds:
            patch = {"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": real}}}}}
            rig.kubectl("patch", "crd", f"{kind}.{chart.group}", "--type=merge", "-p", json.dumps(patch))
        yield together(chart.app(version="2.0.0"), declared)
        assert list(map(ca_of, kinds)) == [real] * 3

    def case_a_schema_does_not_see_the_stand_in_for_a_value_of_a_resource(self, rig):
        chart, schema = Chart(rig, "strict"), {"properties": {"role": {"type": "string", "pattern": "^arn:"}}}
        part = charts.archive("part", "1.0.0", {"values.schema.json": json.dumps(schema)})
        chart.publish({"values.schema.json": json.dumps(schema), "charts/part-1.0.0.tgz": part})

        def app(stack, cluster):
            role = late(stack, "role", "arn:a")
            chart.app(values={"role": role, "part": {"role": role}})(stack, cluster)

        yield app
        assert chart.received()["role"] == "arn:a"

    def case_a_chart_may_template_its_own_namespace_and_aggregate_roles(self, rig):
        chart, rbac = Chart(rig, "homely"), "rbac.authorization.k8s.io/v1"
        gathering = {"clusterRoleSelectors": [{"matchLabels": {"part-of": "homely"}}]}
        parts = [
            samples.thing(
                rbac, "ClusterRole", f"homely-{number}", rules=[{"verbs": ["get"], "nonResourceURLs": [f"/{number}"]}]
            )
            for number in range(6)
        ]
        for part in parts:
            part["metadata"]["labels"] = {"part-of": "homely"}
        whole = samples.thing(rbac, "ClusterRole", "homely", aggregationRule=gathering)
        objects = [
            annotated(samples.namespace("homely"), KEEP),
            whole,
            *parts,
            samples.workload("db", kind="StatefulSet"),
        ]
        chart.publish({"templates/all.yaml": samples.dump(objects)})
        yield chart.app()
        assert rig.get("statefulset", "db", "homely")["status"]["availableReplicas"] == 1
        yield Destroy()
        assert [name for name in rig.names("clusterroles,namespaces") if "homely" in name] == ["homely"]

    def case_a_chart_may_delete_its_own_namespace(self, rig):
        (chart := Chart(rig, "homeless")).publish({"templates/namespace.yaml": samples.namespace("homeless")})
        yield chart.app(removal=RemovalPolicy.DESTROY)
        yield Destroy()
        assert rig.get("namespace", "homeless") is None

    def case_a_wrong_type_beside_a_secret_stops_the_plan_and_prints_no_value(self, rig):
        chart = Chart(rig, "mistyped")
        data = "data:\n  password: {{ .Values.password | quote }}\n  port: {{ .Values.port }}\n"
        chart.publish({"templates/a.yaml": f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n{data}"})
        set_variables(rig.workspace, typed="a-marker")

        def app(port):
            return lambda stack, cluster: chart.app(
                values={"port": port, "password": variable(stack, "typed", sensitive=True)}
            )(stack, cluster)

        yield app("http")
        message = yield PlanStops(app(8080))
        assert ("ConfigMap a: data.port" in about("mistyped", message), "a-marker" in message) == (True, False)

    def case_the_wait_for_a_workload_reads_no_write_only_value_into_the_state(self, rig):
        agent = samples.dump([samples.workload("agent", kind="DaemonSet", annotations={"word": "WORD"})])
        (chart := Chart(rig, "unread")).publish({"templates/a.yaml": agent.replace("WORD", "{{ .Values.word }}")})
        set_variables(rig.workspace, unread="an-unread-marker")
        yield lambda stack, cluster: chart.app(values={"word": WriteOnly.variable(stack, "unread")})(stack, cluster)
        assert (chart.received()["word"], "an-unread-marker" in rig.state()) == ("an-unread-marker", False)

    def case_notes_that_repeat_a_sensitive_value_are_never_printed(self, rig):
        (chart := Chart(rig, "noted")).publish({"templates/NOTES.txt": "The password is {{ .Values.password }}."})

        def app(stack, cluster):
            chart.app(values={"password": variable(stack, "password", sensitive=True)})(stack, cluster)

        printed = ""
        for password in ("first-secret", "second-secret"):
            set_variables(rig.workspace, password=password)
            printed += yield app
        assert "The password is second-secret" in rig.state()
        printed += rig.workspace.run("show") + (yield Destroy())
        assert [line for line in printed.splitlines() if "-secret" in line] == []


def test_values_and_a_cluster_that_are_unknown_at_plan_time_converge_or_stop_ahead_of_the_release(rig, monkeypatch):
    monkeypatch.setenv("TF_VAR_extra", "true")
    chart, api = Chart(rig, "late"), rig.sandbox.cluster.api
    account = samples.dump([samples.thing("v1", "ServiceAccount", "ROLE")])
    contents = {"templates/account.yaml": account.replace("ROLE", '{{ required "" .Values.role }}')}
    chart.publish(with_every_kind_of_crd(chart, "v1") | contents, dependencies=EXTRA)

    def converging(stack, _):
        host, role = late(stack, "host", api.url), late(stack, "role", "reader")
        token = variable(stack, "token", sensitive=True)
        cluster = Cluster.from_credentials(stack, "new", host=host, ca_certificate=api.ca_certificate, token=token)
        with_extra = TerraformVariable(stack, "extra", type="bool").boolean_value
        values = [{"role": role, "extra": {"enabled": with_extra}}, late(stack, "layer", "a: 1")]
        chart.app(values=values, crd_switch="crds.enabled", objects=[chart.thing("Widget")])(stack, cluster)

    def stopping(name, values, **options):
        other = Chart(rig, name)
        extras = sub_chart("extra", {"crds/extras.yaml": other.crd("Extra")})
        contents = {"values.yaml": {"extra": {"enabled": False}}, "templates/claim.yaml": when("store", DATA), **extras}
        contents["templates/crds.yaml"] = (
            when("crds", other.crd("Early"))
            + "---\n"
            + when("more", other.crd("Late")).replace("if .Values.more", "if and .Values.more .Values.crds")
        )
        other.publish(contents, dependencies=EXTRA[:1])
        return lambda stack, cluster: other.app(values=late(stack, f"{name}-values", values), **options)(stack, cluster)

    set_variables(rig.workspace, token=api.token, extra=True)
    rig.load(
        together(
            converging,
            stopping("claim", "store: true"),
            stopping("part", "extra: {enabled: true}"),
            stopping("more", "more: true", crd_switch="crds"),
        )
    )
    message = failure(rig.workspace.apply)
    assert "changes which objects its chart holds: PersistentVolumeClaim. Synth has to know" in about("claim", message)
    assert ["changes its chart's CRDs" in about(name, message) for name in ("part", "more")] == [True, True]
    assert [rig.get("configmap", "received", name) for name in ("claim", "part", "more")] == [None] * 3

    assert (chart.received()["role"], chart.received()["a"], rig.names("widgets")) == ("reader", 1, ["first"])
    assert "Extra" in chart.versions()
    assert [change.address for change in plan_of_targets(rig, "late").changes] == []


def plan_of_targets(rig, id):
    """The plan of that add-on alone."""
    return rig.workspace.plan(f"-target=kubectl_manifest.cluster__Widget_{id}_example_com__{id}__first")


def test_a_bare_release_and_its_manifests_become_one_add_on_which_is_renamed_and_disabled(rig):
    chart, objects = Chart(rig, "shop"), [samples.config_map("settings", "shop")]
    archive = chart.publish({"crds/widgets.yaml": chart.crd("Widget")})

    def by_hand(stack, cluster):
        source = ManifestSource.objects([samples.namespace("shop"), chart.crd("Widget"), *objects])
        base = Manifests(stack, "base", cluster=cluster, source=source)
        options = {"name": "shop", "namespace": "shop", "provider": cluster.provider("helm"), "depends_on": [base]}
        Release(stack, "bare_release", chart=str(archive), **options)

    rig.apply(by_hand)
    before = chart.lasting("configmaps")
    rig.apply(chart.app(objects=objects, moved_from="bare_release"))
    rig.load(chart.app("store", objects=objects))
    rig.assert_settled()
    assert (chart.lasting("configmaps"), rig.deleted()) == (before, [])

    rig.apply(chart.app("store", objects=objects, enabled=False))
    assert rig.names("crds,configmaps", "shop") == ["kube-root-ca.crt", "widgets.shop.example.com"]


@slow
class TestAwkwardCharts(SideBySide):
    def case_templated_crds_with_no_switch_are_upgraded_and_outlast_the_release(self, rig):
        chart = Chart(rig, "loose")
        for version, served in (("1.0.0", ["v1"]), ("2.0.0", ["v1", "v2"])):
            mixed = samples.dump([chart.crd("Widget", *served), samples.config_map("beside", None, of=version)])
            chart.publish({"templates/all.yaml": mixed}, version)
            yield chart.app(version=version, objects=[chart.thing("Widget")])
        assert (chart.versions(), rig.get("configmap", "beside", "loose")["data"]) == ({"Widget": 2}, {"of": "2.0.0"})
        before = chart.lasting("widgets.loose.example.com")
        yield Destroy()
        assert (chart.lasting("widgets.loose.example.com"), rig.get("configmap", "beside", "loose")) == (before, None)

    def case_a_name_that_holds_the_revision_or_chance_leaves_the_plan_empty(self, rig):
        chart, names = Chart(rig, "unsteady"), ("run-{{ .Release.Revision }}", "any-{{ randAlpha 9 | lower }}")
        texts = [samples.dump([samples.config_map("NAME")]).replace("NAME", name) for name in names]
        chart.publish({"templates/a.yaml": "---\n".join(texts)})
        yield chart.app()
        yield chart.app(values={"a": 1})
        assert [name[:4] for name in rig.names("configmaps", "unsteady")] == ["any-", "kube", "rece", "run-"]

    def case_nothing_waits_for_a_claim_that_only_a_cron_job_mounts(self, rig):
        chart = Chart(rig, "nightly")
        late_class = samples.thing(
            "storage.k8s.io/v1",
            "StorageClass",
            "nightly",
            provisioner="example.com/a",
            volumeBindingMode="WaitForFirstConsumer",
        )

        def mounting(name):
            claim = samples.thing("v1", "PersistentVolumeClaim", name, spec={**CLAIM, "storageClassName": "nightly"})
            workload = samples.workload(name)
            pod = workload["spec"]["template"]["spec"]
            pod["volumes"] = [{"name": "a", "persistentVolumeClaim": {"claimName": name}}]
            return annotated(claim, KEEP), workload, pod

        (report, _, pod), (used, web, _) = mounting("report"), mounting("web")
        run = {"spec": {"template": {"spec": {**pod, "restartPolicy": "Never"}}}}
        cron = samples.thing("batch/v1", "CronJob", "report", spec={"schedule": "0 0 31 2 *", "jobTemplate": run})
        chart.publish(
            {"templates/a.yaml": samples.dump([late_class, report, cron, used, web, samples.load_balancer("door")])}
        )
        yield chart.app(helm=HelmOptions(timeout_seconds=120))
        assert rig.get("deployment", "web", "nightly")["status"]["availableReplicas"] == 1
        assert eventually(lambda: rig.get("pvc", "web", "nightly")["status"]["phase"] == "Bound")
        assert rig.get("pvc", "report", "nightly")["status"]["phase"] == "Pending"
        assert [subject for subject in unready(rig) if "nightly" in subject] == []

    def case_a_declared_crd_wins_over_a_charts_older_text(self, rig):
        chart = Chart(rig, "older")
        chart.publish({"crds/widget.yaml": chart.crd("Widget")})
        declared = manifests([chart.crd("Widget", "v1", "v2")], "declared")
        yield declared
        yield together(declared, chart.app())
        assert chart.versions() == {"Widget": 2}

    def case_a_crd_moves_between_a_manifest_and_two_charts_in_place_also_under_the_policy_destroy(self, rig):
        chart, other, options = Chart(rig, "moving"), Chart(rig, "moved"), {"removal": RemovalPolicy.DESTROY}
        for each in (chart, other):
            each.publish({"crds/widget.yaml": chart.crd("Widget")})
        yield manifests([chart.crd("Widget")], "before", **options)
        before = chart.lasting("secrets")
        yield chart.app(**options)
        yield other.app(**options)
        assert before.items() <= rig.uids("crds").items()

    def case_handing_over_other_objects_than_those_that_were_deployed_stops_the_plan(self, rig):
        def operator(name, **options):
            source = ManifestSource.objects([samples.config_map(name)])
            return lambda stack, cluster: ConfigSync(stack, "operator", cluster=cluster, operator=source, **options)

        yield operator("deployed")
        message = yield PlanStops(operator("another", install_operator=False))
        assert "This plan would delete core/ConfigMap/deployed" in message
        yield operator("deployed", install_operator=False)
        assert ("configmaps", "deployed") not in rig.deleted()
