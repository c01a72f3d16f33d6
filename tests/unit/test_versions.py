"""The user's provider versions stand, and the library's are ranges."""

import pytest
from cdktf import TerraformProvider, TerraformProviderGeneratorMetadata

from kube_addons import Calico, Flux, GitHubRepository, HelmOperator
from kube_addons._terraform.versions import RANGES
from kube_addons_providers.github import GithubProvider

from ..support.apps import synth

PINS = {"github": "6.13.0", "helm": "3.1.2", "kubernetes": "3.2.0", "tls": "4.2.1"}


class Generated(TerraformProvider):
    """As `cdktf get` makes one."""


def add_ons(stack, cluster):
    Calico(stack, "calico", cluster=cluster)
    HelmOperator(stack, "helm-operator", cluster=cluster)
    Flux(stack, "flux", cluster=cluster, repository=GitHubRepository(owner="acme", name="gitops"))


def generated_providers(stack, _):
    for name, version in PINS.items():
        metadata = TerraformProviderGeneratorMetadata(provider_name=name, provider_version=version)
        Generated(stack, f"own-{name}", terraform_resource_type=name, terraform_generator_metadata=metadata)


def overrides(stack, _):
    for name, version in PINS.items():
        stack.add_override(f"terraform.required_providers.{name}.version", version)


def versions(*steps):
    terraform = synth(lambda stack, cluster: [step(stack, cluster) for step in steps])["terraform"]
    assert terraform["required_version"] == ">= 1.8.0"
    return {name: terraform["required_providers"][name]["version"] for name in PINS}


@pytest.mark.parametrize("pin", [generated_providers, overrides])
def test_a_pin_stands_whether_it_comes_before_or_after_the_add_ons(pin):
    assert versions(pin, add_ons) == versions(add_ons, pin) == PINS


def test_with_no_pin_each_is_a_range_and_the_prebuilt_github_provider_is_no_pin():
    assert versions(add_ons) == versions(add_ons, lambda stack, _: GithubProvider(stack, "own")) == RANGES
