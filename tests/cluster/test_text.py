"""Any text reaches the cluster and Git as typed."""

import base64
import json

from cdktf import Fn, TerraformVariable, Token

from kube_addons import (
    Calico,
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

from ..support import samples
from ..support.apps import manifests, planned, set_variables, variable
from ..support.texts import composed, on_batches, parse


@on_batches()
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


@on_batches()
def test_any_text_survives_in_a_crd_which_is_written_on_one_line(rig, batch):
    default = {"values": batch, "keys": dict.fromkeys(batch, 1)}
    spec = {"type": "object", "x-kubernetes-preserve-unknown-fields": True, "default": default}
    crd = samples.crd("Widget", "example.com")
    crd["spec"]["versions"][0]["schema"] = {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}}
    rig.load(manifests([crd])).apply()
    (version,) = rig.get("crd", "widgets.example.com")["spec"]["versions"]
    assert version["schema"]["openAPIV3Schema"]["properties"]["spec"] == spec
    assert json.dumps("\nspec: {group: example.com, names: {")[1:-1] in rig.state()


@on_batches()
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

    container = body("Deployment__flux-system__source-controller")["spec"]["template"]["spec"]["containers"][0]
    assert container["args"][7:] == expected
    assert {item["name"]: item["value"] for item in container["env"][3:]} == by_name
    assert body("__Kustomization_")["spec"]["postBuild"]["substitute"] == by_name
    assert by_name.items() <= body("__RootSync_configsync")["spec"].items()
    assert base64.b64decode(body("root-sync-creds")["data"]["password"]).decode() == line
    _, *layers = resources["helm_release.cluster__Release__tigera-operator__tigera-operator"]["values"]
    assert {name: value for layer in layers for name, value in parse(layer).items()} == by_name
    assert resources["github_repository_file.cluster__Flux__flux-system___sync_file"]["commit_message"] == line
    assert resources["github_repository_deploy_key.cluster__Flux__flux-system___deploy_key"]["title"] == line
    pod = body("Deployment__flux__helm-operator")["spec"]["template"]["spec"]
    assert pod["containers"][0]["args"] == [f"<{value}>" for value in expected]
