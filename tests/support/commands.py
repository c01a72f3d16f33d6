"""Runs `kube-addons diff` and `status` against a rig's sandbox."""

import json
import subprocess
import sys
from pathlib import Path

from kube_addons._diff.diff import diff_of


def kube_addons_in(rig, *arguments, **options):
    command = [Path(sys.executable).with_name("kube-addons"), *map(str, arguments)]
    return subprocess.run(
        command, **{"env": rig.workspace.environment, "capture_output": True, "text": True, **options}
    )


def diff_of_plan(rig, *flags):
    """Saves a plan of what the rig has loaded, as ``plan``."""
    rig.workspace.run("plan", "-out=plan")
    result = kube_addons_in(rig, "diff", rig.workspace.folder / "plan", *flags)
    assert result.returncode == 0, result.stderr
    return result


def entries(rig):
    """The same, as the notes of each entry, by its add-on, action, kind and name."""
    rig.workspace.run("plan", "-out=plan")
    diff = diff_of("plan", json.loads(rig.workspace.run("show", "-json", "plan")))
    return {
        (addon.name, item.action, item.kind, item.name): item.notes for addon in diff.addons for item in addon.entries
    }


def app_folder(folder, body):
    """An app of one stack, whose ``body`` has a ``stack`` and a ``cluster``."""
    head = "from cdktf import *\nfrom kube_addons import *\napp = App()\nstack = TerraformStack(app, 'test')\n"
    (folder / "main.py").write_text(f"{head}cluster = Cluster.from_kubeconfig(stack, 'cluster')\n{body}\napp.synth()\n")
    (folder / "cdktf.json").write_text(json.dumps({"language": "python", "app": "python main.py"}))
    return folder
