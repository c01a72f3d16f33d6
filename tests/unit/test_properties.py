"""Text stays text and addresses stay put, for any input."""

import base64
import unicodedata
from random import Random

from cdktf import App, Fn, TerraformLocal, TerraformStack, TerraformVariable, Token
from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from kube_addons import (
    Calico,
    Cluster,
    ConfigSync,
    ControllerSettings,
    Flux,
    FluxSync,
    GitAuth,
    GitHubRepository,
    HelmChart,
    HelmOperator,
    Manifests,
    ManifestSource,
)
from kube_addons._kube.identity import object_key
from kube_addons._kube.yaml.reader import read_documents
from kube_addons._kube.yaml.writer import to_yaml
from kube_addons._terraform.expressions import literal
from kube_addons._terraform.naming import terraform_name
from kube_addons._terraform.templates import template

from ..support import samples
from ..support.apps import local_objects, planned, set_variables, synth, variable

PIECES = [
    "$", "%", "{", "}", "${", "%{", "$${", "%%{", "~}", '"', "'", "\\", "\n", "\r", "\t", " ", "#",
    ": ", "---", "no", "1e3", "\u2028", "\ufeff", "e\u0301", "😀", "\nmetadata:\n  annotations:\n    a: b",
]  # fmt: skip
# Less the few that a manifest refuses at synth.
CHARACTERS = st.characters(codec="utf-8", exclude_characters=[*map(chr, range(0x7F, 0xA0)), "\ufffe", "\uffff"])
texts = st.lists(st.sampled_from(PIECES) | st.text(CHARACTERS, max_size=4), max_size=6).map("".join)
batches = st.lists(texts, min_size=60, max_size=60)
data = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e200, 1e200) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)
# Each example runs Terraform once, on a batch of strings.
with_terraform = settings(
    max_examples=4, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck)
)
PAIRS = [first + second for first in PIECES[:14] for second in PIECES[:14]]


def composed(text):
    """Terraform holds every string in Unicode's composed form."""
    return unicodedata.normalize("NFC", text)


def parse(text):
    (document,) = read_documents(text, "text")
    return document.value


@given(st.dictionaries(texts, data))
@example({"<<": {"a": 1}, "k" * 200: "a\n\n", "b": "a \nb", "c": " a\nb", "d": "-", "e": "- a"})
@settings(max_examples=400)
def test_what_is_written_reads_back_the_same(value):
    assert parse(to_yaml(value)) == value


@given(batches)
@example([*PIECES, *PAIRS])
@with_terraform
def test_any_manifest_value_survives_alone_beside_a_token_and_inside_one(rig, batch):
    def app(stack, cluster):
        token, items = variable(stack, "word"), TerraformVariable(stack, "items", type="list(string)")
        spec = {
            "alone": batch,
            "keys": dict.fromkeys(batch, 1),
            "beside": [f"{text}{token}{text}" for text in batch],
            "inside": [Token.as_string(Fn.element(items.list_value, index)) for index in range(len(batch))],
            "whole": items.list_value,
        }
        Manifests(
            stack,
            "m",
            cluster=cluster,
            source=ManifestSource.objects(
                [samples.crd("Widget", "example.com"), samples.thing("example.com/v1", "Widget", "w", spec=spec)]
            ),
        )

    set_variables(rig.workspace, word='a "b" \\', items=batch)
    rig.load(app).apply()
    assert rig.get("widget", "w", "default")["spec"] == {
        "alone": batch,
        "keys": dict.fromkeys(batch, 1),
        "beside": [f'{text}a "b" \\{text}' for text in batch],
        "inside": list(map(composed, batch)),
        "whole": list(map(composed, batch)),
    }


@given(batches)
@example([*PIECES, *PAIRS])
@with_terraform
def test_any_text_option_survives_alone_and_beside_a_token(rig, batch):
    def app(stack, cluster):
        token = variable(stack, "word")
        values = [*batch, *(f"{text}{token}{text}" for text in batch)]
        line, by_name = f"<{'|'.join(values)}>", {f"V{index}": value for index, value in enumerate(values)}
        repository = GitHubRepository(
            owner="acme", name="gitops", create=True, commit_message=line, deploy_key_title=line
        )
        install = samples.small_flux(controllers={"source-controller": ControllerSettings(args=values, env=by_name)})
        Flux(stack, "flux", cluster=cluster, repository=repository, install=install, sync=FluxSync(substitute=by_name))
        Calico(
            stack, "calico", cluster=cluster, chart=HelmChart.local(samples.CHART), manage_crds=False, values=by_name
        )
        HelmOperator(stack, "helm", cluster=cluster, manage_crds=False, args=[f"<{value}>" for value in values])
        ConfigSync(
            stack,
            "sync",
            cluster=cluster,
            install_operator=False,
            image="example.com/a",
            auth=GitAuth.token(line),
            spec=by_name,
        )

    set_variables(rig.workspace, word="W")
    expected = [*batch, *(f"{text}W{text}" for text in batch)]
    line, by_name = composed(f"<{'|'.join(expected)}>"), {f"V{index}": value for index, value in enumerate(expected)}
    resources = planned(rig.workspace, app, "")

    def body(address):
        return parse(next(item["yaml_body"] for name, item in resources.items() if address in name))

    container = body("Deployment/flux-system/source-controller")["spec"]["template"]["spec"]["containers"][0]
    assert container["args"][7:] == expected
    assert {item["name"]: item["value"] for item in container["env"][3:]} == by_name
    assert body("/Kustomization/")["spec"]["postBuild"]["substitute"] == by_name
    assert by_name.items() <= body("/RootSync/")["spec"].items()
    assert base64.b64decode(body("root-sync-creds")["data"]["password"]).decode() == line
    assert parse(resources["helm_release.calico_release"]["values"][1]) == by_name
    assert resources["github_repository_file.flux_sync_file"]["commit_message"] == line
    assert resources["github_repository_deploy_key.flux_deploy_key"]["title"] == line
    pod = resources["kubernetes_deployment_v1.helm_deployment"]["spec"][0]["template"][0]["spec"][0]
    assert pod["container"][0]["args"] == [composed(f"<{value}>") for value in expected]


@given(batches)
@example([*PIECES, *PAIRS, "\b\f\0", "3e5", "1ee2", "\x1e5", "$e1", "-e-", "7" * 250])
@with_terraform
def test_any_text_survives_at_length_as_an_operand_and_beside_a_number_token(offline_workspace, batch):
    def app(stack, cluster):
        word, number = variable(stack, "word"), TerraformVariable(stack, "n", type="number").number_value
        stack.add_override("output.long.value", [template(value).to_json() for value in long_texts(word, number)])
        stack.add_override(
            "output.short.value", [template(f"<{text}{number}{text}{number}").to_json() for text in batch]
        )
        stack.add_override("output.operand.value", [literal(text).to_json() for text in batch])

    def long_texts(word, number):
        text = "x" * 10_000 + "".join(batch)
        return [text, f"{text}{word}{text}", f"{text}{number}{text}", "\n".join(batch) + text]

    set_variables(offline_workspace, word="W", n=8)
    offline_workspace.load(synth(app))
    offline_workspace.apply()
    assert offline_workspace.outputs() == {
        "long": list(map(composed, long_texts("W", 8))),
        "short": [composed(f"<{text}8{text}8") for text in batch],
        "operand": list(map(composed, batch)),
    }


def test_tokens_of_every_type_and_values_that_cdktf_would_lose(offline_workspace):
    def app(stack, cluster):
        def declared(name, type):
            return TerraformVariable(stack, name, type=type)

        number = declared("n", "number").number_value
        spec = {
            "tokens": [
                number,
                f"port {number}",
                [f"{number}-{number}", f"1{number}.5", f"${number}"],
                declared("b", "bool").boolean_value,
                Token.as_string_map(declared("map", "map(string)").value),
            ],
            "function": Fn.upper(variable(stack, "s")),
            "literal": TerraformLocal(stack, "l", "text").as_string,
            "lost": [None, 2**63 - 1, {"camelCase.key": None}, {}, []],
            variable(stack, "key"): 1,
        }
        Manifests(
            stack,
            "m",
            cluster=cluster,
            source=ManifestSource.objects(
                [samples.thing("example.com/v1", "Widget", variable(stack, "name"), spec=spec)]
            ),
        )

    set_variables(offline_workspace, n=8080, b=True, map={"a": "b"}, s="x", key="k", name="w")
    resource = planned(offline_workspace, app, "kubectl")['kubectl_manifest.m_apply_custom["example.com/Widget/w"]']
    assert parse(resource["yaml_body_parsed"])["spec"] == {
        "tokens": [8080, "port 8080", ["8080-8080", "18080.5", "$8080"], True, {"a": "b"}],
        "function": "X",
        "literal": "text",
        "lost": [None, 2**63 - 1, {"camelCase.key": None}, {}, []],
        "k": 1,
    }


def test_a_token_from_another_stack_is_wired_through(tmp_path):
    app = App(outdir=str(tmp_path))
    first, second = TerraformStack(app, "first"), TerraformStack(app, "second")
    source = ManifestSource.objects([samples.config_map("a", value=variable(first, "v"))])
    Manifests(second, "m", cluster=Cluster.from_kubeconfig(second, "cluster"), source=source)
    app.synth()
    assert "data.terraform_remote_state" in (tmp_path / "stacks/second/cdk.tf.json").read_text()


names = st.text("abAB.-_:", min_size=1, max_size=3)
identities = st.tuples(
    st.sampled_from(["v1", "a.io/v1", "b.io/v1", "apps/v1"]),
    st.sampled_from(["Thing", "thing"]),
    names,
    st.none() | names,
)


@given(st.lists(identities, min_size=1, max_size=12, unique=True), st.randoms())
@example([("v1", "Thing", name, None) for name in ("a.b", "a-b", "a_b", "ab", "aB")], Random(1))
@settings(max_examples=25)
def test_addresses_are_distinct_and_ignore_order_and_version_m5(chosen, random):
    def configuration(objects):
        return synth(
            lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects))
        )

    objects = [samples.thing(*identity) for identity in chosen]
    assert len(local_objects(configuration(objects), "m_apply")) == len(objects)
    assert configuration(objects) == configuration(random.sample(objects, len(objects)))
    assert [object_key({**item, "apiVersion": item["apiVersion"].replace("v1", "v2")}) for item in objects] == list(
        map(object_key, objects)
    )


@given(st.lists(st.lists(st.text("aA1_-. é", min_size=1, max_size=3), min_size=1, max_size=3).map(tuple), unique=True))
def test_construct_paths_get_distinct_valid_names(paths):
    found = [terraform_name(path) for path in paths]
    assert len(set(found)) == len(paths)
    assert all(name.replace("-", "_").isidentifier() and name.isascii() for name in found)
