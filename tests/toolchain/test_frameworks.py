"""CDK Terrain, and the oldest packages that pyproject.toml allows."""

import json
import subprocess
import sys

import pytest

from ..support.apps import APPS, run_app
from ..support.frameworks import OLDEST, on_cdktn
from ..support.pins import PINNED, without_comments


@pytest.mark.parametrize(("cdktn", "oldest"), [(True, False), (True, True), (False, True)], ids=str)
def test_the_pinned_app_synthesizes_the_same(tmp_path, cdktn, oldest):
    if oldest and not OLDEST.is_dir():
        pytest.skip("`make test` installs the oldest packages")
    app = on_cdktn("every_mode.py", tmp_path / "fixtures") if cdktn else APPS / "every_mode.py"
    stacks = run_app(app, tmp_path / "out", **{"PYTHONPATH": str(OLDEST)} if oldest else {})
    text = json.dumps(without_comments(stacks)).replace(str(app.parents[1]), "<project>/tests/fixtures")
    pinned = {path.stem: json.loads(path.read_text()) for path in PINNED.glob("stacks/*.json")}
    if cdktn:
        # Its prebuilt providers give this source in full, and the app's own github provider pins a usable release.
        for name in ("clusters", "helm-operator"):
            pinned[name]["terraform"]["required_providers"]["kubernetes"]["source"] = "hashicorp/kubernetes"
        pinned["flux-existing-repository"]["terraform"]["required_providers"]["github"]["version"] = "6.13.0"
    assert json.loads(text) == pinned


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
