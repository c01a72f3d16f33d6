"""Manifests that Terraform downloads."""

import hashlib
import json

import pytest

from kube_addons import Calico, Flux, FluxInstall, Manifests, ManifestSource
from kube_addons.sandbox import TerraformError

from ..support import samples
from ..support.forms import CLEAN, EXPECTED, FORMS

URL = "https://example.com/objects.yaml"
REFUSED_FROM_A_URL = {
    "utf-16": "is UTF-16",
    "utf-16-be": "is UTF-16",
    "list": "is a List",
    "json-stream": "broken YAML",
}


def app(**options):
    return lambda stack, cluster: Manifests(stack, "m", cluster=cluster, source=ManifestSource.url(URL, **options))


def failure(workspace):
    """What a plan that must fail printed, unwrapped."""
    with pytest.raises(TerraformError) as caught:
        workspace.plan()
    return " ".join(f"{caught.value} {' '.join(caught.value.__notes__)}".split())


def test_every_form_of_a_file_gives_the_same_objects_or_names_the_cause(rig):
    rig.load(app())
    for name, content in FORMS.items():
        rig.mirror.add(URL, content)
        if name in REFUSED_FROM_A_URL:
            assert REFUSED_FROM_A_URL[name] in failure(rig.workspace), name
            continue
        rig.workspace.apply()
        live = [rig.get("configmap", item["metadata"]["name"], "default")["data"] for item in EXPECTED]
        assert live == [item["data"] for item in EXPECTED], name
    assert rig.deleted() == []


def test_a_bad_download_fails_the_plan_and_proposes_no_deletion(rig):
    served = rig.mirror.add(URL, CLEAN)
    rig.deploy(app(sha256=hashlib.sha256(CLEAN.encode()).hexdigest().upper()))
    one = json.dumps(EXPECTED[0])
    served.write_text(one)
    answers = [("checksum", failure(rig.workspace))]
    rig.load(app())
    cases = [
        ("<!DOCTYPE html>\n<html>Sign in</html>", "HTML page"),
        ("", "is empty"),
        ("# nothing\n---\n", "is empty"),
        ("#" * (64 * 2**20 + 1), "past the limit of 64 MB"),
        ("Not Found", "Document 1 of"),
        (f"{one}\n---\nkind: ConfigMap\n", "Document 2 of"),
        (f"{one}\n---\n{one}", "core/ConfigMap/first twice"),
    ]
    for content, cause in cases:
        served.write_text(content)
        answers.append((cause, failure(rig.workspace)))
    served.unlink()
    answers.append(("HTTP 404", failure(rig.workspace)))
    for cause, printed in answers:
        assert cause in printed
        assert "example.com/objects.yaml" in printed
        assert "will be destroyed" not in printed, cause


def test_a_file_without_the_crds_is_refused(rig):
    rig.mirror.add(URL, samples.dump(samples.small_flux_crds()))
    rig.load(
        lambda stack, cluster: Flux(stack, "flux", cluster=cluster, install=FluxInstall(crds=ManifestSource.url(URL)))
    )
    assert "no CustomResourceDefinition labelled app.kubernetes.io/component=helm-controller" in failure(rig.workspace)
    samples.serve_upstream(rig.mirror)
    rig.mirror.add(URL, CLEAN)
    rig.load(lambda stack, cluster: Calico(stack, "calico", cluster=cluster, crds=ManifestSource.url(URL)))
    assert "holds no CustomResourceDefinition" in failure(rig.workspace)


def test_flux_installs_from_manifests_at_a_url(rig):
    rig.mirror.add(
        URL, rig.sandbox.run("flux", "install", "--export", "--components=source-controller,kustomize-controller")
    )
    install = FluxInstall.from_manifests(ManifestSource.url(URL))
    rig.deploy(
        lambda stack, cluster: Flux(
            stack, "flux", cluster=cluster, repository=rig.repository(create=True), install=install
        )
    )
    in_git = rig.assert_git_matches_cluster(rig.clone().path / "clusters/test/flux-system")
    assert {item["metadata"]["annotations"]["kustomize.toolkit.fluxcd.io/prune"] for item in in_git} == {"disabled"}
