"""What an import loads, and that the prebuilt providers stay whole."""

import subprocess
import sys

import pytest

from ..support.apps import PROJECT


def python(script):
    result = subprocess.run([sys.executable, "-c", script], cwd=PROJECT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_only_what_is_used_is_imported():
    parts = ("cdktf", "cdktf_cdktf_provider_github.team", "cdktf_cdktf_provider_kubernetes", "kube_addons.sandbox")
    loaded = f"print(*(any(name.startswith(part) for name in sys.modules) for part in {parts}))"
    script = f"import sys\nfrom kube_addons import FluxInstall\nFluxInstall().objects()\n{loaded}\n"
    script += f"from kube_addons import Calico, Flux\nimport kube_addons_providers.github\n{loaded}"
    assert python(script) == ["False"] * 4 + ["True", "False", "False", "False"]


@pytest.mark.parametrize("ours_first", [True, False])
def test_a_prebuilt_package_stays_whole_for_the_user(ours_first):
    ours, theirs = "import kube_addons_providers.github as ours", "import cdktf_cdktf_provider_github as package"
    script = f"""
{ours if ours_first else theirs}
{theirs if ours_first else ours}
import cdktf
from cdktf_cdktf_provider_github import *
from cdktf_cdktf_provider_github.team import Team
stack = cdktf.TerraformStack(cdktf.Testing.app(), "s")
print(Team(stack, "t", name="a").name_input, package.team.Team is Team, repository.Repository is ours.Repository)
print("membership" in dir(package), hasattr(package, "absent"))
"""
    assert python(script) == ["a", "True", "True", "True", "False"]


def test_the_source_root_does_not_shadow_the_constructs_package():
    assert not (PROJECT / "constructs/__init__.py").exists()
    assert python("import constructs; print(constructs.Construct.__name__)") == ["Construct"]
