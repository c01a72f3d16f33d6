"""The builders of Flux's objects against the flux CLI."""

import os
import subprocess

import pytest

from kube_addons import ConfigError, FluxObject

from ..support.apps import documents
from ..support.flux_objects import cases, without_secrets

CASES = cases("a secret")


def create(toolchain, command):
    arguments = [toolchain.flux("v2.8.8"), "create", *command.split(), "--export"]
    result = subprocess.run(arguments, env={"KUBECONFIG": os.devnull}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return documents(result.stdout)


@pytest.mark.parametrize(
    ("built", "commands"), CASES, ids=[built["items"][0]["metadata"]["name"] for built, _ in CASES]
)
def test_each_builder_equals_flux_create_export(toolchain, built, commands):
    assert without_secrets(built) == [item for command in commands for item in create(toolchain, command)]


def test_the_webhook_path_is_the_one_that_flux_works_out(toolchain):
    (secret,) = create(toolchain, "secret receiver push -n hooks --type=github --token=abc --hostname=example.com")
    path = FluxObject.receiver("push", type="github", token="abc", namespace="hooks").webhook_path
    assert secret["metadata"]["annotations"]["notification.toolkit.fluxcd.io/webhook"] == f"https://example.com{path}"


@pytest.mark.parametrize(("builder", "kind"), [(FluxObject.alert, "Provider"), (FluxObject.receiver, "Receiver")])
def test_the_types_are_those_of_the_real_crd(toolchain, builder, kind):
    install = subprocess.check_output([toolchain.flux("v2.8.8"), "install", "--export"], env={"KUBECONFIG": os.devnull})
    (crd,) = (item for item in documents(install.decode()) if item.get("spec", {}).get("names", {}).get("kind") == kind)
    (stored,) = (version for version in crd["spec"]["versions"] if version["storage"])
    types = stored["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]["type"]["enum"]
    with pytest.raises(ConfigError, match=f"use one of {', '.join(sorted(types))}\\.$"):
        builder("a", type="?", token="a")
