"""Small Fluxes, of which one stack can hold several."""

import functools
import os
import subprocess

from kube_addons import Flux, FluxInstall, GitRepository, ManifestSource

from . import samples
from .apps import documents

PATH = "clusters/test"
ROOT = "kustomizations.kustomize.toolkit.fluxcd.io"
FILES = ("gotk-components.yaml", "gotk-sync.yaml", "kustomization.yaml")


@functools.cache
def _exported_crds():
    extra = "--components-extra=image-reflector-controller,image-automation-controller,source-watcher"
    environment = {"PATH": os.environ["PATH"], "KUBECONFIG": os.devnull}
    text = subprocess.check_output(["flux", "install", "--export", extra], env=environment, text=True)
    return [_without_descriptions(item) for item in documents(text) if item["kind"] == "CustomResourceDefinition"]


def _without_descriptions(node):
    if isinstance(node, list):
        return list(map(_without_descriptions, node))
    if not isinstance(node, dict):
        return node
    return {
        key: _without_descriptions(item)
        for key, item in node.items()
        if not (key == "description" and isinstance(item, str))
    }


def real_crds(*kinds):
    """Flux's own CRDs of those kinds, or all. Their descriptions are most of their size, and are left out."""
    return [item for item in _exported_crds() if not kinds or item["spec"]["names"]["kind"] in kinds]


class SmallFlux:
    """The name is that of the construct, the namespace, the root and the repository."""

    def __init__(self, rig, name, *, crds=None):
        self.rig, self.name, self.folder = rig, name, f"{PATH}/{name}"
        self.files = [f"{self.folder}/{file}" for file in FILES]
        self.elsewhere = GitRepository(url=f"https://example.com/{name}.git")
        self._crds = crds or samples.small_flux_crds()

    def hosted(self, **options):
        return self.rig.repository(self.name, **options)

    def app(self, repository=None, *, id=None, install=None, **options):
        """``install`` has options for FluxInstall. Without a repository, Terraform talks to no host."""
        options = {"repository": repository or self.elsewhere, "wait": False, **options}
        options["install"] = samples.small_flux(
            **{"namespace": self.name, "crds": ManifestSource.objects(self._crds), **(install or {})}
        )
        return lambda stack, cluster: Flux(stack, id or self.name, cluster=cluster, **options)

    def get(self, kind, name=None):
        return self.rig.get(kind, name or self.name, self.name)

    def names(self, kinds):
        return self.rig.names(kinds, self.name)

    def secret(self, name=None):
        return self.rig.secret(name or self.name, self.name)

    def pod(self, controller="source-controller"):
        return self.get("deployment", controller)["spec"]["template"]["spec"]

    def output(self, name):
        return self.rig.workspace.outputs().get(f"{self.name}_{name}")

    def clone(self):
        return self.rig.clone(self.name)

    def assert_git_matches_cluster(self):
        return self.rig.assert_git_matches_cluster(self.clone().path / self.folder)


class BareFlux(SmallFlux):
    """For tests that are not about the install. It has the fewest objects that sync, and takes half the time."""

    def app(self, repository=None, *, id=None, controllers=(), take_over=True, **options):
        """With ``take_over``, Terraform looks for no root in the cluster, and needs one provider less."""
        workloads = [
            samples.workload(f"{name}-controller", self.name) for name in ("source", "kustomize", *controllers)
        ]
        source = ManifestSource.objects([samples.namespace(self.name), *self._crds, *workloads])
        options = {"repository": repository or self.elsewhere, "wait": False, "take_over": take_over, **options}
        options["install"] = FluxInstall.from_manifests(source, namespace=self.name)
        return lambda stack, cluster: Flux(stack, id or self.name, cluster=cluster, **options)
