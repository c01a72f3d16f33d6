"""What synth learns of a chart by rendering it with real Helm, and what it refuses."""

import base64
import json
import shutil
import sys

import pytest
from cdktf import App, TerraformStack, TerraformVariable

from kube_addons import (
    AwsEbsCsiDriver,
    CloudIdentity,
    Cluster,
    ConfigError,
    HelmChart,
    HelmOptions,
    HelmRelease,
    RemovalPolicy,
    WriteOnly,
)
from kube_addons._objects.charts import template as helm_template
from kube_addons.testing import Template

from ..support import charts, samples
from ..support.apps import late, listing, manifests, objects_of, release_of, synth, together, variable
from ..support.awkward import KEPT_PASSWORD, database, secret_of
from ..support.catalogue import eks, template_of
from ..support.charts import CLAIM, KEEP, annotated, sub_chart, when

CRD = "apiextensions.k8s.io/CustomResourceDefinition"
DATA = samples.thing("v1", "PersistentVolumeClaim", "data", spec=CLAIM)


@pytest.fixture
def chart(tmp_path_factory):
    """Gives an app of one chart. Its ``values`` may be a function of the stack."""

    def app(contents, name="shop", *, metadata=None, values=None, **options):
        charts.write(folder := tmp_path_factory.mktemp(name), name, contents, **metadata or {})
        return lambda stack, cluster: HelmRelease(
            stack,
            name,
            cluster=cluster,
            chart=HelmChart.local(folder),
            values=values(stack) if callable(values) else values,
            **{"namespace": name, **options},
        )

    return app


def refusal(app):
    with pytest.raises(ConfigError) as caught:
        synth(app)
    return str(caught.value)


def rendered(app):
    stack = TerraformStack(App(), "test")
    app(stack, Cluster.from_kubeconfig(stack, "cluster"))
    return Template.from_stack(stack).render()


def config_map(name="a", **data):
    """A template whose name and values are actions."""
    lines = "".join(f"  {key}: {value}\n" for key, value in data.items())
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{lines}"


def test_a_chart_that_lets_helm_delete_data_is_refused_with_each_way_out(chart):
    listed = {"apiVersion": "v1", "kind": "List", "items": [annotated(samples.namespace("listed"), KEEP)]}
    hook = {**KEEP, "helm.sh/hook": "pre-rollback"}
    contents = {
        "templates/lasting.yaml": samples.dump([charts.crd("Widget"), samples.namespace("team"), listed]),
        "templates/kept.yaml": annotated(samples.namespace("kept"), KEEP),
        "templates/hooks.yaml": samples.dump(
            [annotated(item, hook) for item in (samples.namespace("hook"), charts.crd("Hook"))]
        ),
        "templates/prose.yaml": samples.config_map("prose", text="kind: Namespace"),
        "templates/later.yaml": "{{ if gt .Release.Revision 1 }}\n"
        + samples.dump([samples.namespace("later")])
        + "{{ end }}",
        **sub_chart("part", {"templates/claim.yaml": json.dumps(DATA)}),
    }
    message = refusal(chart(contents))
    assert message.partition("test/shop: its chart holds ")[2].partition(". Helm would delete")[0].split(", ") == [
        *(f"core/Namespace/{name}" for name in ("hook", "later", "listed", "team")),
        "core/PersistentVolumeClaim/shop/data",
    ]
    assert [way for way in ("resource-policy: keep", "Manifests", "RemovalPolicy.DESTROY") if way not in message] == []
    synth(chart(contents, removal=RemovalPolicy.DESTROY))


def test_the_retention_of_claims_is_read_as_yaml_and_not_as_text(chart):
    def stateful_set(name, retention):
        metadata = f"metadata:\n  name: {name}\n  labels: {{policy: &p Delete}}\n"
        spec = f"spec:\n  persistentVolumeClaimRetentionPolicy:\n{retention}"
        return f"---\napiVersion: apps/v1\nkind: StatefulSet\n{metadata}{spec}"

    text = (
        stateful_set("commented", "    # With whenDeleted: Delete the claims would go.\n    whenDeleted: Retain\n")
        + stateful_set("aliased", "    whenDeleted: *p\n")
        + stateful_set("scaled", "    whenScaled: Delete\n")
    )
    assert refusal(chart({"templates/a.yaml": text})).startswith(
        "test/shop: apps/StatefulSet/shop/aliased, apps/StatefulSet/shop/scaled has Delete in its"
    )


def test_crds_from_every_place_are_ordinary_objects_and_terraform_renders_nothing(chart):
    mixed = '{{- define "name" }}web{{ end }}\n' + samples.dump([charts.crd("Loose"), samples.config_map("beside")])
    contents = {
        "crds/a.yaml": charts.crd("Filed"),
        "templates/switched.yaml": when("crds.enabled", charts.crd("Switched")),
        "templates/kept.yaml": annotated(charts.crd("Kept"), KEEP),
        "templates/deep/mixed.yaml": mixed,
        "templates/named.yaml": config_map('{{ include "name" . }}'),
        "charts/part-1.0.0.tgz": charts.archive("part", "1.0.0", {"templates/a.yaml": charts.crd("Part")}),
    }
    dependencies = [{"name": "part", "version": "1.0.0", "alias": "renamed"}]
    app = chart(contents, crd_switch="crds.enabled", metadata={"dependencies": dependencies})
    configuration = synth(app)
    assert {key: address for address, key in listing(configuration, "shop")["objects"].items() if CRD in key} == {
        f"{CRD}/{name}.example.com": f"kubectl_manifest.cluster__CustomResourceDefinition__{name}_example_com"
        for name in ("fileds", "looses", "parts", "switcheds")
    }
    assert sorted(item["metadata"]["name"] for item in rendered(app)) == ["beside", "kepts.example.com", "web"]
    assert list(configuration["data"]) == ["kubernetes_resources"]


def test_a_signed_chart_is_never_changed_so_its_loose_crds_are_refused(chart):
    message = refusal(chart({"templates/a.yaml": charts.crd("Widget")}, helm=HelmOptions(verify=True)))
    assert (f"its chart holds {CRD}/widgets.example.com" in message, "crd_switch=" in message) == (True, True)


@pytest.mark.parametrize(
    ("action", "switch", "message"),
    [
        ("a", "crd.enabled", "its crd_switch, crd.enabled, turns no CRD on or off"),
        ('{{ (genCA "a" 1).Cert | b64enc }}', "on", f"generates a value, such as a CA, for {CRD}/widgets"),
        ('{{ (genCA "a" 1).Cert | b64enc }}', (), f"its chart holds {CRD}/widgets.example.com"),
        ("{{ .Values.late | sha256sum }}", "on", "one that only Terraform knows, but CRDs are read at synth"),
    ],
)
def test_a_crd_is_never_applied_with_other_text_than_the_release_expects(chart, action, switch, message):
    text = when("on", annotated(charts.crd("Widget"), {"a": "VALUE"})).replace("VALUE", action)

    def values(stack):
        return {"on": not switch} | ({"late": late(stack, "it", "a")} if "late" in action else {})

    assert message in refusal(chart({"templates/a.yaml": text}, crd_switch=switch, values=values))


def test_a_manifests_crd_wins_over_a_charts_and_two_charts_must_agree(chart):
    old, new = charts.crd("Widget"), charts.crd("Widget", "v1", "v2")
    first, second = chart({"crds/a.yaml": old}, "first"), chart({"crds/a.yaml": new}, "second")
    declared = manifests([charts.crd("Widget", "v3")], "declared")
    for app in (together(first, declared), together(declared, first, second)):
        configuration = synth(app)
        (crd,) = (item for key, item in objects_of(configuration, "first").items() if CRD in key)
        assert ([version["name"] for version in crd["spec"]["versions"]], crd["metadata"]["annotations"]) == (
            ["v3"],
            KEEP,
        )
        assert json.dumps(configuration).count("openAPIV3Schema") == 1
    assert "the chart of test/first has another text of this CRD" in refusal(together(first, second))


def test_an_object_of_a_chart_has_no_second_owner_in_any_order(chart):
    settings = samples.config_map("settings", "shop")
    release, declared = chart({"templates/a.yaml": settings}), manifests([settings])
    clash = "core/ConfigMap/shop/settings is in the chart of test/shop, and test/m declares it too"
    assert [clash in refusal(together(*apps)) for apps in ((release, declared), (declared, release))] == [True, True]
    assert "and test/shop declares it too" in refusal(together(release, chart({"templates/a.yaml": settings}, "other")))
    synth(together(release, manifests([annotated(settings, {"kube-addons/removal": "retain"})])))

    deleting = chart({"templates/a.yaml": samples.namespace("team")}, removal=RemovalPolicy.DESTROY)
    message = refusal(together(deleting, manifests([samples.namespace("team")])))
    assert "core/Namespace/team would go with the release of test/shop, and test/m keeps it" in message


def test_the_stack_names_nothing_that_a_chart_generates(chart):
    contents = {
        "templates/random.yaml": config_map("random-{{ randAlpha 9 | lower }}"),
        "templates/revision.yaml": config_map("revision-{{ .Release.Revision }}"),
        "templates/steady.yaml": config_map("steady", password="{{ randAlpha 9 }}"),
        "templates/custom.yaml": samples.dump([samples.thing("a.example.com/v1", "A", "a", spec="X")]).replace(
            "X", "{{ uuidv4 }}"
        ),
    }
    app = chart(contents)
    first = synth(app)
    helm_template.render.cache_clear()
    assert synth(app) == first
    assert first["locals"]["shop_contents"]["objects"].split() == [
        "a.example.com/A/shop/a",
        "core/ConfigMap/shop/steady",
    ]


def test_a_variable_has_its_value_at_synth_and_any_other_terraform_value_a_placeholder(chart, monkeypatch):
    monkeypatch.setenv("TF_VAR_secret", "a-marker")
    monkeypatch.setenv("TF_VAR_count", "3")

    def values(stack):
        return {
            "text": "a " + TerraformVariable(stack, "text", default="b").string_value,
            "count": TerraformVariable(stack, "count", type="number").number_value,
            "flag": TerraformVariable(stack, "flag", type="bool", default=False).boolean_value,
            "unset": TerraformVariable(stack, "unset", type="bool").boolean_value,
            "secret": variable(stack, "secret", sensitive=True),
            "late": late(stack, "made", "a"),
        }

    app = chart({"values.yaml": {"unset": "the default"}, "templates/a.yaml": charts.RECEIVED}, values=values)
    unknown = "kube-addons-unknown"
    assert json.loads(rendered(app).find()["data"]["values"]) == {
        **{"text": "a b", "count": 3, "flag": False},
        **{"unset": "the default", "secret": unknown, "late": unknown},
    }
    configuration = synth(app)
    assert (list(configuration["data"]["helm_template"]), "a-marker" in json.dumps(configuration)) == (
        ["shop_chart"],
        False,
    )


def test_a_failed_rendering_has_helms_message_and_no_secret(chart, monkeypatch):
    failing = {"templates/a.yaml": '{{ fail (printf "no luck with %s or %s" .Values.password (b64enc .Values.word)) }}'}

    def values(stack):
        return {"password": "plain-marker", "word": variable(stack, "word", sensitive=True)}

    message = refusal(chart(failing, values=values))
    assert message.startswith("test/shop: Helm cannot render its chart: execution error at (shop/templates/a.yaml:1:3)")
    assert "no luck with *** or" in message
    assert "Synth has only a placeholder for word. If that is why: Pass a plain value" in message
    monkeypatch.setenv("TF_VAR_word", "hidden-marker")
    monkeypatch.setenv("HELM_DEBUG", "true")
    message = refusal(chart(failing, values=values))
    assert [text for text in ("marker", base64.b64encode(b"hidden-marker").decode()) if text in message] == []


@pytest.mark.parametrize("is_a_layer", [False, True])
def test_a_chart_that_checks_a_secrets_length_gets_an_imitation_which_names_nothing(chart, monkeypatch, is_a_layer):
    monkeypatch.setenv("TF_VAR_word", "word: Marker-123" if is_a_layer else "Marker-123")
    check = '{{ if ne (len (toString .Values.word)) 10 }}{{ fail "no key" }}{{ end }}\n'

    def values(stack):
        word = variable(stack, "word", sensitive=True)
        return word if is_a_layer else {"word": word}

    app = chart({"templates/a.yaml": check + config_map("{{ lower .Values.word }}")}, values=values)
    configuration = synth(app)
    assert rendered(app).find()["metadata"]["name"] == "aaaaaa-111"
    assert [text for text in ("marker", "aaaaaa") if text in json.dumps(configuration).lower()] == []


def test_a_number_that_only_terraform_knows_gets_a_wait_and_is_in_no_printed_command(chart):
    ports = [{"name": name.lower(), "port": "NUMBER", "protocol": name} for name in ("TCP", "UDP")]
    objects = [
        samples.workload("web", replicas="NUMBER"),
        samples.thing("v1", "Service", "names", spec={"ports": ports}),
    ]
    contents = {"templates/a.yaml": samples.dump(objects).replace("NUMBER", "{{ .Values.n }}")}
    found = synth(
        chart(contents, values=lambda stack: {"n": TerraformVariable(stack, "n", type="number").number_value})
    )["locals"]
    assert list(found["shop_awaited"]) == ["apps/Deployment/shop/web"]
    assert "core/Service/shop/names" not in found["cluster___releases"]["shop/shop"]["port_flags"]


def test_terraform_lets_go_of_a_crd_that_the_chart_begins_to_keep(chart):
    configuration = synth(
        chart({"templates/a.yaml": annotated(charts.crd("Widget"), KEEP)}, removal=RemovalPolicy.DESTROY)
    )
    forgotten = {block["from"] for block in configuration["removed"]}
    assert "kubectl_manifest.cluster__CustomResourceDefinition__widgets_example_com" in forgotten


def test_a_file_in_the_crds_folder_that_is_no_object_matters_only_if_the_add_on_applies_those(chart):
    contents = {"crds/kustomization.yaml": {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization"}}
    assert "Or pass manage_crds=False" in refusal(chart(contents))
    assert release_of(synth(chart(contents, manage_crds=False)))["skip_crds"] is True


def test_new_integers_have_the_write_only_values_sent_again(chart):
    def arguments(**options):
        app = chart({}, values=lambda stack: {"n": 1, "word": WriteOnly.variable(stack, "word")}, **options)
        configuration = synth(app)
        assert "___written.input" in release_of(configuration)["set_wo_revision"]
        return configuration["locals"]["shop_arguments"]

    assert arguments(helm=HelmOptions(integers=["n"])) == {**arguments(), "set": [{"name": "n", "value": "1"}]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind: ConfigMap\nmetadata: {name: a}", "shop/templates/a.yaml:1: the object has no apiVersion"),
        ("a: [", "YAML parse error on shop/templates/a.yaml"),
        (
            "{{ range until 9999 }}{{ range until 9999 }}{{ range until 9999 }}{{ end }}{{ end }}{{ end }}",
            "has not rendered within the limit of 3 seconds",
        ),
        ('# {{ repeat 2000000 "a" }}\na: b', "what its chart renders is past the limit of 1 MB"),
        pytest.param(
            '{{ repeat 4000000000 "a" }}',
            "takes more than the limit of 2 GB of memory",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory"),
        ),
    ],
    ids=["no object", "broken", "endless", "large", "greedy"],
)
def test_a_rendering_that_is_broken_or_past_a_limit_is_refused(chart, monkeypatch, text, message):
    if "seconds" in message:
        monkeypatch.setattr(helm_template, "MAX_SECONDS", 3)
    monkeypatch.setattr(helm_template, "MAX_BYTES", 2**20)
    assert message in refusal(chart({"templates/a.yaml": text}))


def test_a_schema_checks_plain_values_and_one_that_names_another_is_left_to_the_provider(chart):
    schema = {"properties": {"size": {"type": "integer"}}}
    assert "'/size': got string, want integer" in refusal(
        chart({"values.schema.json": json.dumps(schema)}, values={"size": "a"})
    )
    synth(chart({"values.schema.json": json.dumps({"$ref": "https://127.0.0.1:1/schema.json"})}))


@pytest.mark.parametrize(
    "printed",
    [
        ".Values.word",
        'printf "user:%s" .Values.word | b64enc',
        ".Values.word | trunc 3 | b32enc",
        "cat (randAlpha 5) (b64enc .Values.word)",
        "ternary .Values.word `none` .Release.IsUpgrade",
        'dig "data" "word" "none" (lookup "v1" "Secret" .Release.Namespace "login") | b64dec | upper',
    ],
)
def test_a_write_only_value_in_the_notes_of_a_sub_chart_is_refused_in_any_encoding(chart, printed):
    def app(notes):
        templates = {"templates/NOTES.txt": notes, "templates/a.yaml": secret_of("login", "b64enc .Values.word")}
        return chart(
            sub_chart("part", templates), values=lambda stack: {"part": {"word": WriteOnly.variable(stack, "word")}}
        )

    assert "prints a WriteOnly value in its notes" in refusal(app(f"It is {{{{ {printed} }}}}."))


def test_notes_that_only_ask_for_a_write_only_value_or_that_change_by_themselves_pass(chart):
    notes = "{{ if .Values.word }}It is set.{{ end }}\nThis is {{ randAlpha 9 }}."
    synth(chart({"templates/NOTES.txt": notes}, values=lambda stack: {"word": WriteOnly.variable(stack, "word")}))


@pytest.mark.parametrize(
    ("contents", "options", "is_kept"),
    [
        ({"templates/db.yaml": database()}, {}, True),
        ({"templates/db.yaml": database()}, {"removal": RemovalPolicy.DESTROY}, False),
        ({}, {}, False),
    ],
)
def test_a_secret_that_a_chart_generates_once_is_kept_where_claims_are(chart, contents, options, is_kept):
    both = f"{KEPT_PASSWORD}---\n{secret_of('anew', 'randAlpha 9 | b64enc')}"
    objects = template_of(chart({"templates/login.yaml": both, **contents}, **options)).objects
    kept = [objects.find(metadata={"name": name})["metadata"].get("annotations") == KEEP for name in ("login", "anew")]
    assert kept == [is_kept, False]


def test_a_pod_identity_needs_a_pod_with_its_service_account(tmp_path):
    def app(account):
        web = samples.workload("web")
        web["spec"]["template"]["spec"]["serviceAccountName"] = account
        charts.write(
            tmp_path / account,
            "a",
            {
                "templates/a.yaml": f"# serviceAccountName: ebs-csi-controller-sa\n{samples.dump([web])}".replace(
                    "---\n", ""
                )
            },
        )
        options = {"chart": HelmChart.local(tmp_path / account), "identity": CloudIdentity.pod_identity()}
        return lambda stack, _: AwsEbsCsiDriver(stack, "it", cluster=eks(stack), **options)

    assert "no Pod of its chart runs as the ServiceAccount ebs-csi-controller-sa" in refusal(app("other"))
    synth(app("ebs-csi-controller-sa"))


def test_an_override_of_the_release_is_honoured_unless_it_changes_what_the_chart_renders(chart):
    def app(name, value):
        return lambda stack, cluster: chart({})(stack, cluster).resources["release"].add_override(name, value)

    assert release_of(synth(app("timeout", 5)))["timeout"] == 5
    for name, value in {"set": [{"name": "a", "value": "b"}], "values": ["a: b"], "version": "2.0.0"}.items():
        with pytest.raises(RuntimeError, match=f"test/shop: the {name} of its release is overridden"):
            synth(app(name, value))


def test_integers_reach_the_chart_as_set_gives_them(chart):
    contents, values = {"templates/a.yaml": config_map(size='"{{ .Values.a.size }}"')}, {"a": {"size": 20000000}}
    assert rendered(chart(contents, values=values)).find()["data"] == {"size": "2e+07"}
    app = chart(contents, values=values, helm=HelmOptions(integers=["a.size"]))
    assert rendered(app).find()["data"] == {"size": "20000000"}
    assert "names a, where values has no whole number" in refusal(
        chart({}, values=values, helm=HelmOptions(integers=["a"]))
    )


def test_a_fleet_renders_a_chart_once_with_the_helm_that_it_names(chart, tmp_path, monkeypatch):
    own, calls = tmp_path / "own helm", tmp_path / "calls"
    own.write_text(f'#!/bin/sh\necho "$1" >> "{calls}"\nexec "{shutil.which("helm")}" "$@"\n')
    own.chmod(0o755)
    monkeypatch.setenv("KUBE_ADDONS_HELM", str(own))
    app = chart({"templates/a.yaml": config_map(of=str(tmp_path))})
    for name in "abc":
        synth(app, name=name)
    # The second call finds what the chart generates.
    assert calls.read_text().split() == ["template"] * 2

    monkeypatch.setenv("KUBE_ADDONS_HELM", str(tmp_path / "none"))
    assert "none', which is no program; name a Helm 3.18" in refusal(chart({"templates/b.yaml": config_map()}))


def test_a_disabled_add_on_lets_go_of_its_crds_and_its_chart_cannot_fail_the_synth(chart, tmp_path):
    configuration = synth(chart({"crds/a.yaml": charts.crd("Widget")}, enabled=False))
    forgotten = {block["from"] for block in configuration["removed"]}
    assert "kubectl_manifest.cluster__CustomResourceDefinition__widgets_example_com" in forgotten
    assert "helm_release" not in synth(chart({"templates/a.yaml": '{{ fail "a" }}'}, enabled=False))["resource"]
    emptied = charts.Chart().app(chart=HelmChart.local(tmp_path), version=None, release_name="shop", enabled=False)
    assert "helm_release" not in synth(emptied)["resource"]


def test_an_add_on_that_is_newer_than_the_old_addresses_has_no_block_for_them():
    def blocks_of(**options):
        configuration = synth(
            lambda stack, _: AwsEbsCsiDriver(stack, "ebs", cluster=eks(stack), identity=None, **options)
        )
        return [
            block["from"]
            for block in (*configuration["removed"], *configuration["moved"])
            if ".ebs_" in block["from"] or ".old_" in block["from"]
        ]

    assert blocks_of() == []
    assert "helm_release.old_release" in blocks_of(moved_from="old")
