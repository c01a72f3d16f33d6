"""State that a released version made, planned with today's library."""

import pytest

from ..support import samples
from ..support.apps import APPS, PROJECT, run_app
from ..support.edits import failure, lines_to_add
from ..support.frameworks import on_cdktn
from ..support.pins import assert_pinned
from ..support.releases import RELEASES, library_of, load_source
from ..support.rig import deletions

KINDS = "crds,namespaces,deployments,statefulsets,secrets,kustomizations,gitrepositories,rootsyncs,configmanagements"


@pytest.mark.parametrize("commit", RELEASES)
def test_nothing_is_deleted_or_replaced_and_one_apply_settles(rig, tmp_path, commit):
    samples.serve_upstream(rig.mirror)
    rig.mirror.add("https://example.com/flux-crds.yaml", samples.dump(samples.small_flux_crds()))
    objects = [samples.namespace("shop"), samples.workload("db", "shop", kind="StatefulSet", annotations={"a": "b"})]
    rig.mirror.add("https://example.com/objects.yaml", samples.dump(objects))
    for name in ("existing", "protected"):
        rig.git.create(name)

    def load(folder, **library):
        stacks = run_app(APPS / "upgraded.py", tmp_path / folder, **rig.sandbox.environment, **library)
        rig.workspace.load(stacks["upgraded"])

    load("released", **library_of(commit, tmp_path / "library"))
    rig.workspace.apply()
    before, pods = rig.uids(KINDS), rig.uids("pods")

    load("today")
    plan = rig.workspace.plan()
    assert deletions(plan) == []
    rig.workspace.run("apply", "plan")
    rig.assert_settled()
    assert (rig.uids(KINDS), rig.uids("pods"), rig.deleted()) == (before, pods, [])

    # CDK Terrain then finds nothing to change in what CDKTF has deployed.
    stacks = run_app(on_cdktn("upgraded.py", tmp_path / "fixtures"), tmp_path / "cdktn", **rig.sandbox.environment)
    rig.workspace.load(stacks["upgraded"])
    rig.assert_settled()


def test_every_address_of_the_reference_app_is_as_pinned(rig, tmp_path):
    samples.serve_upstream(rig.mirror)
    addresses = []
    for name, configuration in sorted(run_app(PROJECT / "main.py", tmp_path / "out").items()):
        workspace = rig.sandbox.workspace()
        workspace.load(configuration)
        addresses += sorted(f"{name}: {change.address}" for change in workspace.plan().changes)
    assert_pinned("addresses.txt", addresses)


@pytest.mark.parametrize("commit", RELEASES)
def test_released_state_can_be_refreshed_and_destroyed_and_gains_the_guards_in_one_apply(rig, commit):
    objects = [samples.config_map("settings"), samples.workload("web")]
    source = "Manifests(stack, {!r}, cluster=cluster, source=ManifestSource.objects(OBJECTS))"

    def load(id, commit=None):
        return load_source(rig, source.format(id).replace("OBJECTS", repr(objects)), commit)

    load("a", commit).apply()
    load("a").apply("-refresh-only")
    rig.workspace.destroy()
    assert rig.items("deployments") == []

    load("a", commit).apply()
    load("a").apply()
    address = 'kubectl_manifest.a_apply_config["core/ConfigMap/settings"]'
    rig.workspace.run("state rm", address)
    rig.workspace.run("import", address, "v1//ConfigMap//settings//default")
    assert lines_to_add(failure(load("b").plan)) == [("b", "a")]
