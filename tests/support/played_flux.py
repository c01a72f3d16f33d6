"""Plays kustomize-controller for the root Kustomization, from a folder that stands for Git."""

import json
from pathlib import Path

from kube_addons._flux.ownership import ABSORBED_MANAGER
from kube_addons._objects.identity import object_key
from kube_addons.sandbox._processes import run

from . import samples
from .apps import documents
from .flux import PATH

PREFIX = "kustomize.toolkit.fluxcd.io"


class PlayedFlux:
    def __init__(self, rig, name):
        """The name is that of the construct, the namespace and the root."""
        self.rig, self.name = rig, name
        self.git = rig.sandbox.new_folder("git")
        self._inventory = {}

    def commit(self):
        """Git gets the files of the last deploy."""
        for path, content in self.rig.workspace.outputs()[f"{self.name}_files"].items():
            Path(self.git, path).parent.mkdir(parents=True, exist_ok=True)
            Path(self.git, path).write_text(content)

    def reconcile(self):
        """Applies what neither Git nor the cluster says to skip, and prunes what has left Git."""
        built = {object_key(item): item for item in documents(self._flux("build"))}
        live = self._live([*built.values(), *(item for key, item in self._inventory.items() if key not in built)])
        applied = [
            item for key, item in built.items() if not any(_has(o, "ssa", "Ignore") for o in (item, live.get(key)))
        ]
        if applied:
            self.rig.apply_as("kustomize-controller", *applied)
            # The controller takes over the managers that are named like kubectl's.
            for manager in (ABSORBED_MANAGER, f"{ABSORBED_MANAGER}:{self.name}"):
                self.rig.apply_as(manager, *map(_name_alone, applied))
        for key in self._inventory.keys() - built.keys():
            if key in live and not (_has(live[key], "prune", "disabled") or _has(live[key], "ssa", "Ignore")):
                self.rig.kubectl("delete", "--ignore-not-found", "-f", self.rig.file(live[key]))
        self._inventory = built

    def would_change(self):
        """By the controller's own apply code, which the CLI runs as a dry run."""
        lines = self._flux("diff", "--progress-bar=false", allowed=(0, 1)).splitlines()
        return [line for line in lines if line.startswith(("►", "✗")) and not line.endswith("skipped")]

    def _flux(self, command, *flags, allowed=(0,)):
        arguments = ["flux", command, "kustomization", self.name, "-n", self.name, "--path", self.git / PATH, *flags]
        result = run(arguments, self.rig.sandbox.sealed_environment())
        assert result.returncode in allowed, result.stderr
        assert result.returncode == 0 or "identified at least one change" in result.stderr, result.stderr
        return result.stdout

    def _live(self, objects):
        listed = self.rig.file({"apiVersion": "v1", "kind": "List", "items": objects})
        found = json.loads(self.rig.kubectl("get", "--ignore-not-found", "-o", "json", "-f", listed))["items"]
        return {object_key(item): item for item in found}


def _name_alone(kube_object):
    metadata = kube_object["metadata"]
    return samples.thing(kube_object["apiVersion"], kube_object["kind"], metadata["name"], metadata.get("namespace"))


def _has(kube_object, annotation, value):
    return (
        kube_object is not None
        and kube_object["metadata"].get("annotations", {}).get(f"{PREFIX}/{annotation}") == value
    )
