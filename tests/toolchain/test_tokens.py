"""Tokens, and text beside them, as Terraform plans them."""

from cdktf import Fn, TerraformLocal, TerraformVariable, Token

from kube_addons import (
    Manifests,
    ManifestSource,
)
from kube_addons._terraform.expressions import literal
from kube_addons._terraform.templates import template

from ..support import samples
from ..support.apps import planned, set_variables, synth, unread_cluster, variable
from ..support.texts import composed, on_batches, parse


@on_batches("\b\f\0", "3e5", "1ee2", "\x1e5", "$e1", "-e-", "7" * 250)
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


def test_tokens_of_every_type_resolve_and_values_that_cdktf_would_lose_survive(offline_workspace):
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
            cluster=unread_cluster(stack),
            source=ManifestSource.objects(
                [
                    samples.thing(
                        "example.com/v1",
                        "Widget",
                        TerraformVariable(stack, "name", default="w").string_value,
                        spec=spec,
                    )
                ]
            ),
        )

    set_variables(offline_workspace, n=8080, b=True, map={"a": "b"}, s="x", key="k")
    resource = planned(offline_workspace, app, "kubectl")["kubectl_manifest.unread__Widget_example_com__w"]
    assert parse(resource["yaml_body_parsed"])["spec"] == {
        "tokens": [8080, "port 8080", ["8080-8080", "18080.5", "$8080"], True, {"a": "b"}],
        "function": "X",
        "literal": "text",
        "lost": [None, 2**63 - 1, {"camelCase.key": None}, {}, []],
        "k": 1,
    }
