"""One app with every mode: on CDK Terrain, on the oldest packages that pyproject.toml allows, and on each release."""

import hashlib
import json
import shutil
import subprocess
import sys

import pytest

from ..support import made_up
from ..support.apps import APPS, run_app
from ..support.frameworks import OLDEST, for_cdktn
from ..support.marks import extra, extra_case, slow
from ..support.releases import RELEASES, library_of

*OLDER, NEWEST = RELEASES

READ_AT_SYNTH = {
    "digest": hashlib.sha256(made_up.content("https://storage.googleapis.com/bucket/a.yaml")).hexdigest(),
    "folder": str(APPS.parent / "chart"),
    "name": "named",
    "password": "a password",
    "reference": "oci://registry.example.com/calico/operator",
    "repository": "https://charts.example.com",
    "uri": "gs://bucket/a.yaml",
    "version": "v3.32.1",
}


def without_comments(value):
    if isinstance(value, dict):
        return {key: without_comments(item) for key, item in value.items() if key != "//"}
    return value


def synthesized(folder, *, cdktn=False, **environment):
    shutil.copytree(APPS.parent, folder / "fixtures")
    app = folder / "fixtures/apps/every_mode.py"
    if cdktn:
        app.write_text(for_cdktn(app.read_text()))
    environment |= {f"TF_VAR_given_{name}": value for name, value in READ_AT_SYNTH.items()}
    stacks = without_comments(run_app(app, folder / "out", **environment))
    return json.loads(json.dumps(stacks).replace(str(folder), "<folder>"))


@pytest.fixture(scope="module")
def on_cdktf(tmp_path_factory):
    return synthesized(tmp_path_factory.mktemp("cdktf"))


@extra
@pytest.mark.parametrize(("cdktn", "oldest"), [(True, False), (False, True), (True, True)], ids=str)
def test_it_synthesizes_the_same(on_cdktf, tmp_path, cdktn, oldest):
    if oldest and not OLDEST.is_dir():
        pytest.skip("`make test` installs the oldest packages")
    stacks = synthesized(tmp_path, cdktn=cdktn, **{"PYTHONPATH": str(OLDEST)} if oldest else {})
    expected = json.loads(json.dumps(on_cdktf))
    if cdktn:
        # Its prebuilt providers give this source in full, and the app's own github provider pins a usable release.
        for name in ("clusters", "helm-operator"):
            expected[name]["terraform"]["required_providers"]["kubernetes"]["source"] = "hashicorp/kubernetes"
        expected["flux-existing-repository"]["terraform"]["required_providers"]["github"]["version"] = "6.13.0"
    assert stacks == expected


@slow
@pytest.mark.parametrize("version", [*map(extra_case, OLDER), NEWEST])
def test_it_has_every_output_that_a_release_gave_it(on_cdktf, tmp_path, version):
    def outputs(stacks):
        return {(name, output) for name, configuration in stacks.items() for output in configuration.get("output", {})}

    released = outputs(synthesized(tmp_path, **library_of(version, tmp_path / "library")))
    assert ("flux-defaults", "flux_public_key") in released
    assert released - outputs(on_cdktf) == set()


@pytest.mark.parametrize(
    "imports",
    [
        "from kube_addons import Cluster\nfrom cdktn import *",
        "import cdktf\nfrom cdktn import *\nfrom kube_addons import *",
    ],
    ids=["too late", "both"],
)
def test_mixing_the_two_is_an_error_that_says_what_to_do(tmp_path, imports):
    app = f"{imports}\nCluster.from_kubeconfig(TerraformStack(App(), 'a'), 'cluster')"
    result = subprocess.run([sys.executable, "-c", app], cwd=tmp_path, capture_output=True, text=True)
    assert "ConfigError: a/cluster: this app has imported both cdktn and cdktf" in result.stderr


def test_cdktn_without_its_providers_names_the_extra(tmp_path):
    app = "from kube_addons_providers._lazy import register\nregister('cdktn_provider_absent')"
    result = subprocess.run([sys.executable, "-c", app], cwd=tmp_path, capture_output=True, text=True)
    assert "install cdktf-kube-addons with its [cdktn] extra" in result.stderr
