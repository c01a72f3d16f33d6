"""The bindings against the providers' own schemas, and the lazy import of the prebuilt ones."""

import json
import subprocess
import sys
from typing import get_args, get_origin, get_type_hints

import pytest

from kube_addons_providers import google, http, kubectl

from ..support.apps import PROJECT

PROVIDERS = [kubectl.KubectlProvider, http.HttpProvider, google.GoogleProvider]
BINDINGS = [
    (kubectl.KubectlProvider, kubectl.KubectlProvider, kubectl.ProviderArguments),
    (kubectl.KubectlProvider, kubectl.Manifest, kubectl.ManifestArguments),
    (http.HttpProvider, http.DataHttp, http.HttpArguments),
    (google.GoogleProvider, google.DataContainerCluster, google.ContainerClusterArguments),
    (google.GoogleProvider, google.DataStorageObjectContent, google.StorageObjectArguments),
]


def terraform_type(hint):
    kind = get_origin(hint) or hint
    if kind.__name__ in ("UnionType", "Union"):
        return terraform_type(get_args(hint)[0])
    return {"str": "string", "bool": "bool", "int": "number", "Sequence": ["list", "string"], "Mapping": "block"}[
        kind.__name__
    ]


def test_the_small_bindings_match_the_schemas(offline_workspace):
    required = {
        provider.SOURCE.split("/")[1]: {"source": provider.SOURCE, "version": provider.VERSION}
        for provider in PROVIDERS
    }
    offline_workspace.load({"terraform": {"required_providers": required}})
    schemas = json.loads(offline_workspace.run("providers schema", "-json"))["provider_schemas"]
    for provider, binding, arguments in BINDINGS:
        schema = schemas[f"registry.terraform.io/{provider.SOURCE}"]
        section = "data_source_schemas" if binding.__name__.startswith("Data") else "resource_schemas"
        block = (schema["provider"] if binding is provider else schema[section][binding.TYPE])["block"]
        settable = {
            name: item["type"]
            for name, item in block["attributes"].items()
            if item.get("optional") or item.get("required")
        }
        settable |= dict.fromkeys(block.get("block_types", {}), "block")
        declared = {
            name: terraform_type(hint)
            for name, hint in get_type_hints(arguments).items()
            if name not in ("for_each", "lifecycle")
        }
        assert declared == {name: settable.get(name) for name in declared}
        assert {
            name for name, item in block["attributes"].items() if item.get("required")
        } <= arguments.__required_keys__
    assert google.DataClientConfig.TYPE in schemas["registry.terraform.io/hashicorp/google"]["data_source_schemas"]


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
