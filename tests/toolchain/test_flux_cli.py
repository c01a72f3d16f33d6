"""The builder against the flux CLI."""

import itertools
import os
import subprocess

import pytest

from kube_addons import FluxInstall, ManifestSource

from ..support.apps import by_key, documents
from ..support.marks import extra_case

IMAGE = "image-reflector-controller,image-automation-controller"
OPTIONS = [
    ({"namespace": "gitops"}, "--namespace=gitops"),
    ({"components": ["source-controller", "helm-controller"]}, "--components=source-controller,helm-controller"),
    ({"extra_components": ["source-watcher"]}, "--components-extra=source-watcher"),
    ({"image_automation": True}, f"--components-extra={IMAGE}"),
    ({"registry": "registry.example.com:5000/flux"}, "--registry=registry.example.com:5000/flux"),
    ({"image_pull_secret": "pull"}, "--image-pull-secret=pull"),
    ({"log_level": "debug"}, "--log-level=debug"),
    ({"cluster_domain": "k8s.example"}, "--cluster-domain=k8s.example"),
    ({"watch_all_namespaces": False}, "--watch-all-namespaces=false"),
    ({"toleration_keys": ["dedicated", "example.com/spot"]}, "--toleration-keys=dedicated,example.com/spot"),
    ({"network_policy": False}, "--network-policy=false"),
]
VERSIONS = ("v2.8.3", "v2.8.8")
# All options together on each version, and each alone on the latest. The other mixes are repeats.
MIXES = [(), tuple(OPTIONS), *itertools.combinations(OPTIONS, 1), *itertools.combinations(OPTIONS, 2)]
MATRIX = [
    (pytest.param if len(chosen) in (0, len(OPTIONS)) or (len(chosen), version) == (1, VERSIONS[-1]) else extra_case)(
        version, chosen, id=f"{version}-{'+'.join(next(iter(options)) for options, _ in chosen) or 'defaults'}"
    )
    for version in VERSIONS
    for chosen in MIXES
]


def export(toolchain, version, *flags):
    command = [toolchain.flux(version), "install", "--export", *flags]
    return subprocess.run(command, env={"KUBECONFIG": os.devnull}, capture_output=True, text=True, check=True).stdout


def without_crds(text):
    return documents(
        "\n---\n".join(part for part in text.split("\n---\n") if "\nkind: CustomResourceDefinition\n" not in part)
    )


@pytest.mark.parametrize(("version", "chosen"), MATRIX)
def test_objects_equal_flux_install_export(toolchain, version, chosen):
    install = FluxInstall(version=version, **{name: value for options, _ in chosen for name, value in options.items()})
    expected = without_crds(export(toolchain, version, *(flag for _, flag in chosen)))
    assert by_key(install.objects()) == by_key(expected)
    assert len(install.objects()) == len(expected)


def test_from_manifests_lists_what_the_file_holds(toolchain):
    text = export(toolchain, "v2.8.3")
    assert FluxInstall.from_manifests(ManifestSource.text(text)).objects() == without_crds(text)
