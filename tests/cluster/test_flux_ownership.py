"""Flux and Terraform never undo each other, though Git still has the old files."""

import pytest

from ..support import samples
from ..support.edits import failure
from ..support.flux import SmallFlux, real_crds
from ..support.marks import extra_case, slow
from ..support.played_flux import PlayedFlux
from ..support.releases import RELEASES, app_of, load_released

APP_KEY = f"GitAuth.github_app(app_id='1', installation_id='2', private_key={samples.ssh_key_pair()[0]!r})"
PATCHED = (
    "resources: [gotk-components.yaml, gotk-sync.yaml]\nimages: [{name: ghcr.io/fluxcd/source-controller, newName: p}]"
)
COMPONENTS = ["source-controller", "kustomize-controller"]
FIRST, SECOND, THIRD = RELEASES


class OwnedFlux(SmallFlux):
    """Its app is source code, which a released library can run too."""

    def __init__(self, rig, name):
        super().__init__(rig, name)
        self.played = PlayedFlux(rig, name)
        self._file = str(rig.file(samples.dump(real_crds("GitRepository", "Kustomization"))))

    def code(self, auth="None", install="", sync="", kustomization=None):
        components = f"components={COMPONENTS}, crds=ManifestSource.file({self._file!r})"
        return (
            f"Flux(stack, {self.name!r}, cluster=cluster, repository=GitRepository(url={self.elsewhere.url!r}), "
            f"auth={auth}, install=FluxInstall(namespace={self.name!r}, {components}, {install}), "
            f"sync=FluxSync({sync}), kustomization={kustomization!r}, wait=False)\n"
        )

    def source(self):
        spec = self.get("gitrepository")["spec"]
        return {name: spec[name] for name in ("provider", "secretRef", "ref") if name in spec}

    def image(self):
        return self.pod()["containers"][0]["image"]

    def sync(self):
        self.played.commit()
        self.played.reconcile()


def assert_each_keeps_its_own(rig, first):
    """``first`` is the release that makes the first deploy, or None for today's library."""
    ours, theirs = OwnedFlux(rig, "terraforms"), OwnedFlux(rig, "patched")
    old = "version='v2.8.3', image_pull_secret='x'"
    source = ours.code(APP_KEY, old, "tag='v1'") + theirs.code(install=old, kustomization=PATCHED)
    if first:
        load_released(rig, source, first).apply()
    rig.apply(app_of(source))
    ours.sync()
    theirs.sync()

    source = ours.code("GitAuth.none()", "version='v2.8.8', network_policy='isolated'", "tag='v2'")
    rig.apply(app_of(source + theirs.code(kustomization=PATCHED)))
    assert (ours.played.would_change(), theirs.image()) == ([], "p:v1.8.1")
    theirs.sync()
    # The first release made the objects in its own name, and still holds the field.
    assert (theirs.image(), "imagePullSecrets" in theirs.pod()) == ("p:v1.8.5", first == FIRST)
    for _ in ("with the old files", "with the new ones"):
        ours.played.reconcile()
        assert ours.source() == {"ref": {"tag": "v2"}}
        assert (ours.image(), "imagePullSecrets" in ours.pod()) == ("ghcr.io/fluxcd/source-controller:v1.8.5", False)
        assert ours.names("networkpolicies") == [
            f"terraforms-allow-{to}" for to in ("monitoring", "namespace", "webhooks")
        ]
        rig.assert_settled()
        ours.played.commit()


@slow
def test_terraforms_changes_hold_against_stale_files_and_what_flux_owns_is_left_to_it(rig, engine):
    assert_each_keeps_its_own(rig, None)


@pytest.mark.parametrize("first", [FIRST, extra_case(SECOND), THIRD])
@slow
def test_so_it_is_where_a_release_made_the_objects(rig, first):
    assert_each_keeps_its_own(rig, first)


@slow
def test_the_objects_go_to_flux_with_a_kustomization_and_come_back_without_it(rig):
    flux = OwnedFlux(rig, "flux-system")
    rig.apply(app_of(flux.code(APP_KEY, "version='v2.8.3'", "tag='v1'")))
    flux.sync()
    assert flux.played.would_change() == []

    rig.apply(app_of(flux.code(APP_KEY, sync="tag='v1'", kustomization=PATCHED)))
    flux.played.commit()
    # This shows that the oracle can see a change.
    assert "► Deployment/flux-system/source-controller drifted" in flux.played.would_change()
    flux.played.reconcile()
    assert flux.image() == "p:v1.8.5"
    rig.assert_settled()

    # Flux owns the old way to fetch too, and must be rid of it before it can fetch the commit that drops it.
    rig.apply(app_of(flux.code("GitAuth.none()", sync="tag='v1'", kustomization=PATCHED)))
    assert (flux.source(), flux.image()) == ({"ref": {"tag": "v1"}}, "p:v1.8.5")
    flux.sync()

    # A branch has other content than a tag.
    assert "All that the new place lacks" in failure(rig.load(app_of(flux.code("GitAuth.none()"))).plan)
    rig.workspace.apply("-replace=terraform_data.cluster__Flux__flux-system___source")
    flux.played.reconcile()
    assert (flux.image(), flux.played.would_change()) == ("ghcr.io/fluxcd/source-controller:v1.8.5", [])
    assert flux.source() == {"ref": {"branch": "main"}}
    rig.assert_settled()
    assert {resource for resource, _ in rig.deleted()} == {"secrets"}
