"""The bindings against the providers' own schemas, and the lazy import of the prebuilt ones."""

import inspect
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, fields
from types import UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints

import pytest

from kube_addons._flux.hosts.github.session import PROVIDER_VERSIONS
from kube_addons_providers import builtin, github_lookups, google, http, kubectl
from kube_addons_providers.arguments import Arguments, DataSource, Resource
from kube_addons_providers.values import Value

from ..support.apps import PROJECT

SOURCES = {
    builtin: "terraform.io/builtin/terraform",
    github_lookups: "registry.terraform.io/integrations/github",
    google: "registry.terraform.io/hashicorp/google",
    http: "registry.terraform.io/hashicorp/http",
    kubectl: "registry.terraform.io/alekc/kubectl",
}
BINDINGS = [*Resource.__subclasses__(), *DataSource.__subclasses__()]


def terraform_type(hint):
    kind = get_origin(hint) or hint
    if kind in (Union, UnionType):
        return terraform_type(get_args(hint)[0])
    names = {Value: "string", str: "string", Literal: "string", bool: "bool", int: "number", Mapping: "block"}
    return {**names, Sequence: ["list", "string"]}[kind]


def assert_fits(block, hints, required):
    attributes = block["attributes"]
    settable = {name: item["type"] for name, item in attributes.items() if item.get("optional") or item.get("required")}
    settable |= dict.fromkeys(block.get("block_types", {}), "block")
    for name, hint in hints.items():
        assert settable.get(name) in (terraform_type(hint), "dynamic"), name
    assert {name for name, item in attributes.items() if item.get("required")} <= required


def test_every_small_binding_fits_its_providers_schema(offline_workspace):
    providers = [kubectl.KubectlProvider, http.HttpProvider, google.GoogleProvider]
    required = {item.SOURCE.split("/")[1]: {"source": item.SOURCE, "version": item.VERSION} for item in providers}
    required["github"] = {"source": "integrations/github", "version": PROVIDER_VERSIONS}
    offline_workspace.load({"terraform": {"required_providers": required}, "resource": {"terraform_data": {"a": {}}}})
    schemas = json.loads(offline_workspace.run("providers schema", "-json"))["provider_schemas"]
    assert_fits(schemas[SOURCES[kubectl]]["provider"]["block"], get_type_hints(kubectl.ProviderArguments), set())
    assert {inspect.getmodule(binding) for binding in BINDINGS} == SOURCES.keys()
    for binding in BINDINGS:
        section = "data_source_schemas" if issubclass(binding, DataSource) else "resource_schemas"
        hints = {name: hint for name, hint in get_type_hints(binding).items() if name not in get_type_hints(Arguments)}
        required = {field.name for field in fields(binding) if field.default is MISSING}
        assert_fits(schemas[SOURCES[inspect.getmodule(binding)]][section][binding.TYPE]["block"], hints, required)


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
