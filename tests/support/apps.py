"""Synthesizes small apps, and evaluates them with real Terraform."""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from cdktf import App, DataResource, TerraformStack, TerraformVariable

from kube_addons import Cluster, Manifests, ManifestSource
from kube_addons._objects.identity import object_key
from kube_addons_providers.kubectl import KubectlProvider

PROJECT = Path(__file__).parents[2]
APPS = PROJECT / "tests/fixtures/apps"
# In a new home folder, each synth would unpack CDKTF's packages again.
JSII_CACHE = {"JSII_RUNTIME_PACKAGE_CACHE_ROOT": str(Path.home() / ".cache/aws/jsii/package-cache")}


def synth_to(folder, build, *, name="test", context=None):
    """``build`` takes a stack and a cluster. Returns the stack's folder."""
    folder.mkdir(parents=True, exist_ok=True)
    app = App(outdir=str(folder), context=context)
    stack = TerraformStack(app, name)
    build(stack, Cluster.from_kubeconfig(stack, "cluster"))
    app.synth()
    return folder / "stacks" / name


def synth(build, **options):
    with tempfile.TemporaryDirectory() as folder:
        return json.loads((synth_to(Path(folder), build, **options) / "cdk.tf.json").read_text())


def unread_cluster(stack):
    """A first plan asks this cluster nothing."""
    return Cluster.from_providers(stack, "unread", kubectl=KubectlProvider(stack, "kubectl", load_config_file=False))


def manifests(source, id="m", **options):
    source = ManifestSource.objects(source) if isinstance(source, list) else source
    return lambda stack, cluster: Manifests(stack, id, cluster=cluster, source=source, **options)


def together(*builds):
    return lambda stack, cluster: [build(stack, cluster) for build in builds]


def warnings_of(build):
    with tempfile.TemporaryDirectory() as folder:
        synth_to(Path(folder), build)
        annotations = json.loads(Path(folder, "manifest.json").read_text())["stacks"]["test"]["annotations"]
    return [annotation["message"] for annotation in annotations]


def run_app(script, outdir, *, cwd=None, python=sys.executable, **environment):
    """Run an app as `cdktf synth` does, and return each stack's configuration."""
    environment = {**os.environ, "CDKTF_OUTDIR": str(outdir), **environment}
    result = subprocess.run([python, script], cwd=cwd or outdir.parent, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return {path.parent.name: json.loads(path.read_text()) for path in outdir.glob("stacks/*/cdk.tf.json")}


def variable(stack, name, *, sensitive=False):
    return TerraformVariable(stack, name, type="string", sensitive=sensitive).string_value


def late(stack, id, text):
    """A token for the text, which is unknown until the apply."""
    resource = DataResource(stack, id)
    resource.add_override("input", text)
    return resource.get_string_attribute("output")


def set_variables(workspace, **values):
    for name, value in values.items():
        (workspace.folder / f"{name}.auto.tfvars.json").write_text(json.dumps({name: value}))


def planned(workspace, build, resource_type):
    """The arguments that Terraform plans for each resource of a type, by address."""
    with tempfile.TemporaryDirectory() as folder:
        stack = synth_to(Path(folder), build)
        workspace.load(json.loads((stack / "cdk.tf.json").read_text()), assets=stack / "assets")
    return {
        change.address: change.after for change in workspace.plan().changes if change.address.startswith(resource_type)
    }


def documents(text):
    return [document for document in yaml.load_all(text, yaml.CSafeLoader) if document]


def listing(configuration, path):
    """What the stack lists of that add-on."""
    return next(item for item in configuration["variable"]["kube_addons_listing"]["default"] if item["path"] == path)


def objects_of(configuration, path):
    """By key, the add-on's objects, less the engine's annotations. A Terraform value in one reads as ``(token)``."""
    constants = {f"${{var.{id}}}": body.get("default") for id, body in configuration["variable"].items()}
    found = {}
    for address, key in listing(configuration, path)["objects"].items():
        body = configuration["resource"]["kubectl_manifest"][address.partition(".")[2]]["yaml_body"]
        text = constants.get(body) or re.sub(r"\$\{(?:jsonencode|trimsuffix)\(.*?\)\}", "(token)", body)
        item = found[key] = yaml.safe_load(text.replace("(token): applied", "kube-addons/: applied"))
        own = item["metadata"].pop("annotations")
        own = {
            name: value for name, value in own.items() if not (name.startswith("kube-addons/") and value == "applied")
        }
        item["metadata"] |= {"annotations": own} if own else {}
    return found


def awaited(configuration, address):
    """The resources and modules that a resource or local waits for, also through the library's barriers."""
    if address.startswith("local."):
        barrier = configuration["locals"][address.removeprefix("local.")]
        names = re.findall(r"[-\w]+\.[-\w.]+", barrier)
    else:
        kind, name = address.split(".")
        names = configuration["resource"][kind][name].get("depends_on", [])
    return {
        found for name in names for found in (awaited(configuration, name) if name.startswith("local.") else [name])
    }


def release_of(configuration):
    (release,) = configuration["resource"]["helm_release"].values()
    return release


def by_key(objects):
    return {object_key(item): item for item in objects}
