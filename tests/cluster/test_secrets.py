"""A marker in every secret input shows up in the cluster and the state, and nowhere else."""

import base64
import json

import pytest
from cdktf import App, Fn, LocalBackend, TerraformLocal, TerraformStack, TerraformVariable

from kube_addons import (
    Calico,
    Cluster,
    ConfigError,
    ConfigManagement,
    ConfigSync,
    Flux,
    FluxSync,
    GitAuth,
    HelmChart,
    HelmOperator,
    Manifests,
    ManifestSource,
)
from kube_addons.sandbox import TerraformError
from kube_addons.sandbox._http import Response, serving

from ..support import samples
from ..support.apps import set_variables, synth, variable, warnings_of
from ..support.edits import about, failure
from ..support.flux import BareFlux
from ..support.marks import slow

HTTPS = "https://example.com/config"


def forms(secret):
    """The pieces by which a secret would be known, as it is and in base64."""
    lines = secret.splitlines()
    return [
        lines[3] if len(lines) > 1 else secret,
        base64.b64encode(secret.encode()).decode()[-24:]
        if len(lines) == 1
        else base64.b64encode(secret.encode()).decode()[260:320],
    ]


@slow
def test_no_secret_is_in_the_configuration_output_or_git(rig, monkeypatch):
    monkeypatch.setenv("TF_VAR_chart_password", "marker-chart_password-of-round-1")
    samples.serve_upstream(rig.mirror)
    api = rig.sandbox.cluster.api
    fixed = {"cluster_token": api.token, "github_token": rig.git.token}

    def markers(round):
        plain = ("git_token", "cookies", "helm_value", "chart_password", "secret_value", "config_value", "custom_value")
        keys = ("flux_key", "app_key", "operator_key")
        return {
            **{name: f"marker-{name}-of-round-{round}" for name in plain},
            **{name: samples.ssh_key_pair()[0] for name in keys},
        }

    def app(stack, _):
        secret = {name: variable(stack, name, sensitive=True) for name in (*fixed, *markers(0))}
        cluster = Cluster.from_credentials(
            stack, "c", host=api.url, ca_certificate=api.ca_certificate, token=secret["cluster_token"]
        )
        repository = rig.repository(create=True, token=secret["github_token"])
        Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=repository,
            auth=GitAuth.ssh_key(secret["flux_key"]),
            install=samples.small_flux(),
            take_over=True,
        )
        chart = HelmChart.repository(
            "https://docs.tigera.io/calico/charts", "tigera-operator", username="u", password=secret["chart_password"]
        )
        Calico(stack, "calico", cluster=cluster, chart=chart, values={"password": secret["helm_value"]})
        HelmOperator(stack, "helm", cluster=cluster, auth=GitAuth.ssh_key(secret["operator_key"]))
        ConfigManagement(stack, "acm", cluster=cluster, repository=HTTPS, auth=GitAuth.cookie_file(secret["cookies"]))
        sync = ConfigSync(
            stack,
            "sync",
            cluster=cluster,
            repository=HTTPS,
            auth=GitAuth.token(secret["git_token"]),
            spec={"note": secret["custom_value"]},
        )
        app_auth = GitAuth.github_app(app_id="1", installation_id="2", private_key=secret["app_key"])
        ConfigSync(
            stack,
            "app",
            cluster=cluster,
            name="app",
            repository=HTTPS,
            auth=app_auth,
            install_operator=False,
            depends_on=[sync],
        )
        objects = [
            samples.thing("v1", "Secret", "s", stringData={"a": secret["secret_value"]}),
            samples.config_map("c", a=f"x {secret['config_value']}"),
        ]
        Manifests(stack, "m", cluster=cluster, source=ManifestSource.objects(objects))

    assert [warning for warning in warnings_of(app) if "cdk.tf.json" in warning] == []
    seen, planted = json.dumps(synth(app)), list(fixed.values())
    rig.load(app)
    for round in (1, 2):
        values = markers(round)
        planted += values.values()
        set_variables(rig.workspace, **fixed, **values)
        seen += rig.workspace.apply()
    assert rig.secret("root-sync-creds", "config-management-system")["token"] == values["git_token"]
    assert any(form in rig.state() for form in forms(values["git_token"]))
    assert api.token not in rig.state()
    assert rig.git.token not in rig.state()
    lasting = rig.uids("crds,namespaces")
    seen += rig.workspace.destroy() + rig.git.find("gitops").line("log", "--all", "--patch")
    assert (rig.items("deployments"), rig.uids("crds,namespaces")) == ([], lasting)
    assert [form for secret in planted for form in forms(secret) if form in seen] == []


def test_a_secret_in_a_file_is_in_no_plan_or_error_and_synth_warns(rig):
    def app(value, name="password"):
        file = rig.file(f"apiVersion: v1\nkind: Secret\nmetadata: {{name: login}}\nstringData: {{{name}: {value}}}\n")
        return lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=ManifestSource.file(file))

    assert warnings_of(app("marker-1")) == [
        "The stringData of core/Secret/login is plain text, so it is in cdk.tf.json."
    ]
    printed = rig.apply(app("marker-1")) + rig.deploy(app("marker-2"))
    assert rig.secret("login", "default") == {"password": "marker-2"}
    with pytest.raises(TerraformError, match="valid config key") as caught:
        rig.load(app("marker-3", name="bad key")).apply()
    printed += f"{caught.value} {caught.value.__notes__}" + rig.workspace.destroy()
    assert "marker-" not in printed
    assert base64.b64encode(b"marker").decode() not in printed


@slow
def test_a_secret_of_another_stack_stays_hidden_and_out_of_git(rig, tmp_path):
    samples.serve_upstream(rig.mirror)

    def load(*committed):
        """Both stacks keep their local backends, through which one reads the other."""
        app = App(outdir=str(tmp_path))
        origin, stack = TerraformStack(app, "origin"), TerraformStack(app, "test")
        LocalBackend(origin, path=str(tmp_path / "origin.tfstate"))
        secret = TerraformVariable(origin, "secret", default="marker-of-origin", sensitive=True).string_value
        derived = TerraformLocal(origin, "derived", Fn.upper(secret)).as_string
        public = TerraformVariable(origin, "public", default="europe").string_value
        cluster = Cluster.from_kubeconfig(stack, "cluster")
        Calico(stack, "calico", cluster=cluster, values=[{"a": secret}, Fn.jsonencode({"b": derived})])
        HelmOperator(stack, "helm", cluster=cluster, args=[f"--token={secret}"])
        source = ManifestSource.objects([samples.config_map("settings", a=f"x {secret}", b=public)])
        Manifests(stack, "m", cluster=cluster, source=source)
        for name in committed:
            flux, _ = BareFlux(rig, name), rig.git.create(name)
            value = {"secret": secret, "derived": derived, "public": public}[name]
            flux.app(flux.hosted(), sync=FluxSync(substitute={"A": value}))(stack, cluster)
        app.synth()
        first = rig.sandbox.workspace()
        (first.folder / "cdk.tf.json").write_text((tmp_path / "stacks/origin/cdk.tf.json").read_text())
        first.run("init")
        first.apply()
        return rig.load_folder(tmp_path / "stacks/test")

    errors = failure(load("secret", "derived").plan)
    assert ["would commit a sensitive value" in about(name, errors) for name in ("secret", "derived")] == [True, True]
    assert "marker-of" not in (errors + load("public").apply()).lower()
    assert rig.get("configmap", "settings", "default")["data"] == {"a": "x marker-of-origin", "b": "europe"}
    assert '"europe"' in rig.git.find("public").read("main", "clusters/test/public/gotk-sync.yaml")


def test_a_header_signs_in_to_a_download_and_is_never_printed(rig, monkeypatch):
    def answer(request):
        allowed = request.token == "marker-right"
        return Response(200, samples.dump([samples.config_map("private")]).encode()) if allowed else Response(401, b"")

    with serving(answer) as url:

        def app(stack, cluster):
            headers = {"Authorization": f"Bearer {variable(stack, 'token')}"}
            Manifests(stack, "m", cluster=cluster, source=ManifestSource.url(f"{url}/a.yaml", headers=headers))

        monkeypatch.setenv("TF_VAR_token", "marker-wrong")
        with pytest.raises(ConfigError) as error:
            synth(app)
        monkeypatch.setenv("TF_VAR_token", "marker-right")
        set_variables(rig.workspace, token="marker-right")
        refused, printed = str(error.value), rig.deploy(app) + rig.state() + json.dumps(synth(app))
    assert "answered HTTP 401" in refused
    assert "marker" not in refused + printed
    assert rig.get("configmap", "private", "default")
