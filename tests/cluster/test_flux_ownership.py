"""Flux and Terraform never undo each other, though Git still has the old files."""

import json
import re

import pytest

from kube_addons import Flux, FluxInstall

from ..support import samples
from ..support.apps import PROJECT
from ..support.played_flux import PlayedFlux
from ..support.releases import RELEASES, load_source

APP_KEY = f"GitAuth.github_app(app_id='1', installation_id='2', private_key={samples.ssh_key_pair()[0]!r})"
COMPONENTS = ["source-controller", "kustomize-controller"]
PATCHED = (
    "resources: [gotk-components.yaml, gotk-sync.yaml]\nimages: [{name: ghcr.io/fluxcd/source-controller, newName: p}]"
)


def flux(auth="None", install="", sync="", kustomization=None):
    return (
        "Flux(stack, 'flux', cluster=cluster, repository=GitRepository(url='https://example.com/a.git'), "
        f"auth={auth}, install=FluxInstall(components={COMPONENTS}, {install}), sync=FluxSync({sync}), "
        f"kustomization={kustomization!r})"
    )


def deploy(rig, source, commit=None):
    load_source(rig, source, commit).apply()


def source_of(rig):
    spec = rig.get("gitrepository", "flux-system")["spec"]
    return {name: spec[name] for name in ("provider", "secretRef", "ref") if name in spec}


def pod_of(rig):
    return rig.get("deployment", "source-controller")["spec"]["template"]["spec"]


def image_of(rig):
    return pod_of(rig)["containers"][0]["image"]


@pytest.mark.parametrize(
    ("tofu", "first"),
    [(False, None), (True, None), *((False, commit) for commit in RELEASES)],
    ids=["new", "tofu", *RELEASES],
)
def test_terraforms_changes_hold_against_stale_files(rig, tofu, first):
    rig.start_over(tofu=tofu)
    played = PlayedFlux(rig)
    deploy(rig, flux(APP_KEY, "version='v2.8.3', image_pull_secret='x'", "tag='v1'"), first)
    played.commit()
    played.reconcile()

    deploy(rig, flux("GitAuth.none()", "version='v2.8.8', network_policy='isolated'", "tag='v2'"))
    assert played.would_change() == []
    for _ in ("with the old files", "with the new ones"):
        played.reconcile()
        assert source_of(rig) == {"ref": {"tag": "v2"}}
        assert (image_of(rig), "imagePullSecrets" in pod_of(rig)) == ("ghcr.io/fluxcd/source-controller:v1.8.5", False)
        assert rig.names("networkpolicies") == [
            f"flux-system-allow-{to}" for to in ("monitoring", "namespace", "webhooks")
        ]
        rig.assert_settled()
        played.commit()


def test_the_objects_go_to_flux_with_a_kustomization_and_come_back_without_it(rig):
    played = PlayedFlux(rig)

    def deploy_and_sync(source):
        deploy(rig, source)
        played.commit()
        played.reconcile()
        rig.assert_settled()
        assert played.would_change() == []

    deploy_and_sync(flux(APP_KEY, "version='v2.8.3'", "tag='v1'"))
    deploy(rig, flux(APP_KEY, sync="tag='v1'", kustomization=PATCHED))
    played.commit()
    # This shows that the oracle can see a change.
    assert "► Deployment/flux-system/source-controller drifted" in played.would_change()
    played.reconcile()
    assert image_of(rig) == "p:v1.8.5"
    rig.assert_settled()

    # Flux owns the old way to fetch too, and must be rid of it before it can fetch the commit that drops it.
    deploy(rig, flux("GitAuth.none()", sync="tag='v1'", kustomization=PATCHED))
    assert (source_of(rig), image_of(rig)) == ({"ref": {"tag": "v1"}}, "p:v1.8.5")
    played.commit()
    played.reconcile()
    rig.assert_settled()

    deploy(rig, flux("GitAuth.none()"))
    played.reconcile()
    assert (image_of(rig), played.would_change()) == ("ghcr.io/fluxcd/source-controller:v1.8.5", [])
    assert source_of(rig) == {"ref": {"branch": "main"}}
    rig.assert_settled()
    assert {resource for resource, _ in rig.deleted()} == {"secrets"}


@pytest.mark.parametrize("first", [None, *RELEASES])
def test_what_flux_owns_is_left_to_it(rig, first):
    played = PlayedFlux(rig)
    deploy(rig, flux(install="version='v2.8.3', image_pull_secret='x'", kustomization=PATCHED), first)
    played.commit()
    played.reconcile()
    deploy(rig, flux(kustomization=PATCHED))
    assert image_of(rig) == "p:v1.8.1"
    played.commit()
    played.reconcile()
    rig.assert_settled()
    # An earlier release made the objects in its own name, and still holds the field.
    assert (image_of(rig), "imagePullSecrets" in pod_of(rig)) == ("p:v1.8.5", first is not None)


def test_the_documented_command_frees_a_field_of_the_flux_cli(rig):
    rig.sandbox.run("flux", "install", f"--components={','.join(COMPONENTS)}", "--image-pull-secret=x")
    rig.deploy(lambda stack, cluster: Flux(stack, "flux", cluster=cluster, install=FluxInstall(components=COMPONENTS)))
    assert "imagePullSecrets" in pod_of(rig)
    (command,) = re.findall(
        r"```sh\n([^`]*--field-manager=flux[^`]*)```", (PROJECT / "docs/flux-ownership.md").read_text()
    )
    rig.sandbox.run("sh", "-c", command)
    assert "imagePullSecrets" not in pod_of(rig)
    rig.assert_settled()


def test_taking_over_a_patched_flux_keeps_what_its_patches_added(rig):
    tolerating = json.dumps([{"op": "add", "path": "/spec/template/spec/tolerations", "value": [{"key": "system"}]}])
    patched = f"{PATCHED}\npatches: [{{target: {{kind: Deployment}}, patch: '{tolerating}'}}]"
    played = PlayedFlux(rig)
    deploy(rig, flux(kustomization=patched))
    played.commit()
    played.reconcile()
    rig.start_over()
    deploy(rig, flux(kustomization=patched))
    assert pod_of(rig)["tolerations"] == [{"key": "system"}]
