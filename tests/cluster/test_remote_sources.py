"""Manifests that Terraform downloads."""

import hashlib
import json

import pytest

from kube_addons import Calico, Flux, FluxInstall, ManifestSource
from kube_addons.sandbox import TerraformError

from ..support import samples
from ..support.apps import manifests, together
from ..support.edits import about
from ..support.forms import CLEAN, EXPECTED, FORMS
from ..support.repeats import repeated

REFUSED_FROM_A_URL = {
    "utf-16": "is UTF-16",
    "utf-16-be": "is UTF-16",
    "list": "is a List",
    "json-stream": "broken YAML",
}


def download(rig, id, content, **options):
    url = f"https://example.com/{id}.yaml"
    if content is not None:
        rig.mirror.add(url, content)
    return manifests(ManifestSource.url(url, **options), id, namespace=id)


def failed_plan(workspace):
    """The errors of a plan that must fail, and what else it printed, each on one line."""
    with pytest.raises(TerraformError) as caught:
        workspace.plan()
    return " ".join(str(caught.value).split()), " ".join(" ".join(caught.value.__notes__).split())


def test_every_form_of_a_file_gives_the_same_objects_or_names_the_cause(rig):
    taken = [name for name in FORMS if name not in REFUSED_FROM_A_URL]
    rig.apply_as("test", *map(samples.namespace, taken))
    errors, _ = failed_plan(rig.load(together(*(download(rig, name, FORMS[name]) for name in REFUSED_FROM_A_URL))))
    assert [name for name, cause in REFUSED_FROM_A_URL.items() if cause not in about(name, errors)] == []

    rig.apply(together(*(download(rig, name, FORMS[name]) for name in taken)))
    for name in taken:
        live = [rig.get("configmap", item["metadata"]["name"], name)["data"] for item in EXPECTED]
        assert live == [item["data"] for item in EXPECTED], name


ONE = json.dumps(EXPECTED[0])
BAD = {
    "changed": (ONE, "checksum"),
    "html": ("<!DOCTYPE html>\n<html>Sign in</html>", "HTML page"),
    "empty": ("", "is empty"),
    "comments": ("# nothing\n---\n", "is empty"),
    "text": ("Not Found", "Document 1 of"),
    "nameless": (f"{ONE}\n---\nkind: ConfigMap\n", "Document 2 of"),
    "twice": (f"{ONE}\n---\n{ONE}", "core/ConfigMap/twice/first twice"),
    "missing": (None, "HTTP 404"),
}


@pytest.mark.parametrize("cases", [BAD, repeated({"huge": (None, "past the limit of 64 MB")})], ids=["bad", "huge"])
def test_a_bad_download_fails_the_plan_and_proposes_no_deletion(rig, cases):
    rig.apply_as("test", *map(samples.namespace, cases))
    checksum = {"sha256": hashlib.sha256(CLEAN.encode()).hexdigest().upper()}
    rig.apply(together(*(download(rig, name, CLEAN, **checksum if name == "changed" else {}) for name in cases)))
    for name, (content, _) in cases.items():
        served = rig.mirror.add(
            f"https://example.com/{name}.yaml", "#" * (64 * 2**20 + 1) if name == "huge" else content or ""
        )
        if name == "missing":
            served.unlink()
    errors, printed = failed_plan(rig.workspace)
    for name, (_, cause) in cases.items():
        assert cause in about(name, errors), name
        assert f"example.com/{name}.yaml" in about(name, errors)
    assert "will be destroyed" not in printed


def test_a_file_without_the_crds_is_refused(rig):
    samples.serve_upstream(rig.mirror)
    rig.mirror.add("https://example.com/flux.yaml", samples.dump(samples.small_flux_crds()))
    rig.mirror.add("https://example.com/calico.yaml", CLEAN)

    def app(stack, cluster):
        Flux(
            stack,
            "flux",
            cluster=cluster,
            install=FluxInstall(crds=ManifestSource.url("https://example.com/flux.yaml")),
        )
        Calico(stack, "calico", cluster=cluster, crds=ManifestSource.url("https://example.com/calico.yaml"))

    errors, _ = failed_plan(rig.load(app))
    assert "no CustomResourceDefinition labelled app.kubernetes.io/component=helm-controller" in about("flux", errors)
    assert "holds no CustomResourceDefinition" in about("calico", errors)
