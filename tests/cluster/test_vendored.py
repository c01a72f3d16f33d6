"""A stack whose upstream files are vendored."""

import hashlib
import shutil

import pytest

from kube_addons import ConfigError
from kube_addons.sandbox import rehearse

from ..support import charts, samples
from ..support.commands import app_folder, as_a_real_mirror, diff_text, in_process, planned_json, synth_project
from ..support.edits import failure
from ..support.flux import real_crds
from ..support.marks import extra, slow

URL = "https://example.com/app.yaml"
APP = f"""
import os
calico = Calico(stack, "calico", cluster=cluster)
host = {{name: os.environ[f"GITHUB_{{name.upper()}}"] for name in ("ssh_host", "known_hosts")}}
repository = GitHubRepository(owner="acme", name="gitops", create=True, **host)
install = FluxInstall(components=["source-controller", "kustomize-controller"], network_policy=False)
Flux(stack, "flux", cluster=cluster, repository=repository, install=install, wait=False, take_over=True)
Manifests(stack, "m", cluster=cluster, source=ManifestSource.url("{URL}"), namespace="default")
Manifests(stack, "web", cluster=cluster, source=ManifestSource.url("{URL}.web"), namespace="default")
"""
SHOP = f"""HelmRelease(
    stack, "shop", cluster=cluster, chart=HelmChart.repository("{charts.REPOSITORY}", "shop"), version="1.0.0",
    namespace="shop",
)"""


def publish_shop(rig):
    charts.Chart(rig).publish({"crds/widget.yaml": charts.crd("Widget")})


def load(rig, project):
    rig.load_folder(synth_project(project, **rig.sandbox.environment) / "stacks/test")


def vendor(rig, project, *flags):
    result = in_process(
        "vendor", project, *flags, env=rig.workspace.environment | as_a_real_mirror(rig.mirror, project / "cache")
    )
    assert result.returncode == 0, result.stderr


@slow
def test_starting_to_vendor_changes_nothing(rig, tmp_path):
    samples.serve_upstream(rig.mirror)
    publish_shop(rig)
    crds = samples.dump(real_crds("GitRepository", "Kustomization"))
    rig.mirror.add(samples.FLUX_URL.format("v2.8.8"), crds)
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "a", "image": "example.com/a:1"}]}}
    job = samples.thing("batch/v1", "Job", "seed", spec={"ttlSecondsAfterFinished": 0, "template": pod})
    secret = samples.thing("v1", "Secret", "login", stringData={"a": "b"})
    rig.mirror.add(URL, "# A comment.\n" + samples.dump([job, secret, charts.crd("Gadget")]))
    rig.mirror.add(f"{URL}.web", samples.dump([samples.workload("web")]))
    project = app_folder(tmp_path, APP + SHOP)
    load(rig, project)
    rig.workspace.apply()

    vendor(rig, project)
    asked = len(rig.mirror.requests)
    load(rig, project)
    rig.assert_settled()
    assert rig.mirror.requests[asked:] == []
    folder = rig.clone().path / "clusters/test/flux-system"
    rig.assert_git_matches_cluster(folder)
    assert "\nspec:\n  group: source.toolkit.fluxcd.io\n" in (folder / "gotk-components.yaml").read_text()


@pytest.mark.usefixtures("on_shared_control_plane")
@extra
def test_the_stacks_folder_alone_is_enough(rig, tmp_path, engine):
    publish_shop(rig)
    project = app_folder(tmp_path, SHOP)
    vendor(rig, project)
    load(rig, project)
    shutil.rmtree(project / "vendor")
    assert rehearse(project / "cdktf.out", tofu=engine == "tofu").ok
    rig.cluster.reset()
    shutil.rmtree(project / "cdktf.out")
    asked = len(rig.mirror.requests)
    rig.workspace.apply()
    assert (rig.names("crds"), "received" in rig.names("configmaps", "shop")) == (["widgets.example.com"], True)
    rig.workspace.destroy()
    assert rig.mirror.requests[asked:] == []


@extra
def test_a_diff_says_when_an_update_of_the_lock_gives_one_version_of_a_chart_other_content(rig, tmp_path):
    charts.Chart(rig).publish({})
    project = app_folder(tmp_path, SHOP)
    vendor(rig, project)
    load(rig, project)
    rig.workspace.apply()
    charts.Chart(rig).publish({"templates/new.yaml": samples.config_map("new")})
    vendor(rig, project, "--update")
    load(rig, project)
    assert "Helm release shop/shop (the same version has other content)" in diff_text(planned_json(rig))


def test_a_variable_that_synth_has_read_must_have_the_same_value_in_the_plan(rig, tmp_path, monkeypatch):
    rig.mirror.add(URL, text := samples.dump([samples.config_map("a")]))
    source = f"ManifestSource.url('{URL}', sha256=TerraformVariable(stack, 'sum').string_value)"
    project = app_folder(tmp_path, f"Manifests(stack, 'm', cluster=cluster, source={source})")
    monkeypatch.setenv("TF_VAR_sum", "0" * 64)
    with pytest.raises(ConfigError, match="SHA-256"):
        load(rig, project)
    monkeypatch.setenv("TF_VAR_sum", checksum := hashlib.sha256(text.encode()).hexdigest().upper())
    load(rig, project)
    assert "Set TF_VAR_sum for the synth too" in failure(rig.workspace.plan, f"-var=sum={'0' * 64}")
    rig.workspace.run("plan", f"-var=sum={checksum}")
