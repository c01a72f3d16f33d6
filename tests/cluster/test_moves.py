"""An object that the app still declares keeps its UID, however it moves."""

import re

import pytest
from cdktf import DataResource, Fn
from constructs import Construct

from kube_addons import Calico, Cluster, Flux, HelmOperator, Manifests, ManifestSource, RemovalPolicy

from ..support import samples
from ..support.apps import PROJECT, manifests, set_variables, variable
from ..support.edits import failure, lines_to_add, several
from ..support.rig import deletions

KINDS = "configmaps,secrets,deployments"
SETTINGS, KEPT = samples.config_map("settings", a="1"), samples.config_map("kept")
OBJECTS = [SETTINGS, samples.thing("v1", "Secret", "password", data={"a": "YQ=="}), samples.workload("web")]


def follow_advice(rig, constructs, **options):
    """Deploys an app whose plan stops, with the lines that the plan asks for. Returns those."""
    asked = lines_to_add(failure(rig.load(several(rig, constructs, **options)).apply))
    declared = {path: {"objects": constructs[path], "moved_from": argument} for path, argument in asked}
    rig.deploy(several(rig, constructs | declared, **options))
    return asked


@pytest.mark.parametrize(("tofu", "url"), [(False, False), (False, True), (True, False)], ids=["file", "url", "tofu"])
def test_a_move_stops_until_it_is_declared_and_then_changes_no_uid(rig, tofu, url):
    rig.start_over(tofu=tofu)
    rig.deploy(several(rig, {"a": [KEPT, *OBJECTS]}, url=url))
    before = rig.uids(KINDS)

    split = {"a": [KEPT], "b": OBJECTS}
    keys = ["apps/Deployment/web", "core/ConfigMap/settings", "core/Secret/password"]
    assert follow_advice(rig, split, url=url) == [("b", {"a": keys} if url else "a")]
    rig.load(several(rig, split, url=url))
    rig.assert_settled()

    assert follow_advice(rig, {"a": [KEPT], "group/c": OBJECTS}, url=url) == [("group/c", "b")]
    # The last moved_from is dropped in the same edit.
    merged = {"a": [KEPT, *OBJECTS]}
    assert follow_advice(rig, merged, url=url) == [("a", {"group/c": keys} if url else "group/c")]
    assert (rig.uids(KINDS), rig.deleted()) == (before, [])


def test_a_moved_from_that_names_the_wrong_construct_stops_too(rig):
    rig.deploy(several(rig, {"a": [SETTINGS], "z": [KEPT]}))
    for moved_from in ("typo", "z"):
        rig.load(several(rig, {"b": {"objects": [SETTINGS, KEPT], "moved_from": moved_from}}))
        assert ("b", "a") in lines_to_add(failure(rig.workspace.plan))
    rig.deploy(several(rig, {"b": {"objects": [SETTINGS, KEPT], "moved_from": ["a", "test/z"]}}))
    assert rig.deleted() == []


def test_a_field_that_is_dropped_after_a_rename_goes(rig):
    def objects(*dropped):
        web = samples.workload("web")
        web["spec"]["template"]["spec"].update(dict.fromkeys(dropped, True))
        return [samples.config_map("settings", a="1", **dict.fromkeys(dropped, "2")), web]

    rig.deploy(several(rig, {"a": objects("hostNetwork")}))
    rig.load(several(rig, {"b": {"objects": objects("hostNetwork"), "moved_from": "a"}}))
    assert deletions(rig.workspace.plan()) == []
    rig.workspace.run("apply", "plan")
    rig.deploy(several(rig, {"b": objects()}))
    assert rig.get("configmap", "settings", "default")["data"] == {"a": "1"}
    assert "hostNetwork" not in rig.get("deployment", "web", "default")["spec"]["template"]["spec"]


def test_releases_keys_and_the_hosts_resources_move_with_their_add_on(rig, host):
    samples.serve_upstream(rig.mirror)

    def app(group, declared=False):
        def build(stack, cluster):
            scope = Construct(stack, group) if group else stack
            moved = {id: {"moved_from": id} if declared else {} for id in ("calico", "flux", "helm")}
            repository = rig.repository(create=True)
            Calico(scope, "calico", cluster=cluster, network_policy=False, **moved["calico"])
            Flux(scope, "flux", cluster=cluster, repository=repository, install=samples.small_flux(), **moved["flux"])
            HelmOperator(scope, "helm", cluster=cluster, **moved["helm"])

        return build

    rig.deploy(app(None))
    repository = rig.git.find("gitops")
    before = rig.uids(KINDS), dict(repository.deploy_keys), rig.secret()
    asked = lines_to_add(failure(rig.load(app("platform")).plan))
    assert sorted(asked) == [(f"platform/{id}", id) for id in ("calico", "flux", "helm")]
    assert deletions(rig.load(app("platform", declared=True)).plan()) == []
    rig.workspace.run("apply", "plan")
    rig.load(app("platform"))
    rig.assert_settled()
    assert (rig.uids(KINDS), repository.deploy_keys, rig.secret(), rig.deleted()) == (*before, [])


def test_a_rename_of_the_cluster_along_with_its_add_on_loses_nothing(rig):
    def app(cluster_id, id, **options):
        def build(stack, _):
            cluster = Cluster.from_kubeconfig(stack, cluster_id)
            Manifests(stack, id, cluster=cluster, source=ManifestSource.objects([SETTINGS]), **options)

        return build

    rig.deploy(app("east", "a"))
    assert "Provider configuration not present" in failure(rig.load(app("west", "b")).plan)
    rig.deploy(app("west", "b", moved_from="a"))
    assert rig.deleted() == []


def test_a_disabled_add_on_goes_alone_and_comes_back(rig):
    samples.serve_upstream(rig.mirror)

    def app(calico=True, flux=True):
        def build(stack, cluster):
            network = Calico(stack, "calico", cluster=cluster, enabled=calico)
            options = {"repository": rig.repository(create=True), "install": samples.small_flux()}
            gitops = Flux(stack, "flux", cluster=cluster, depends_on=[network], enabled=flux, **options)
            DataResource(stack, "after", depends_on=[gitops])

        return build

    rig.deploy(app())
    lasting, deployments = rig.uids("crds,namespaces,kustomizations"), rig.uids("deployments")
    plan = rig.load(app(calico=False)).plan()
    assert [change.address for change in plan.changes if "flux" in change.address.partition("[")[0]] == []
    rig.workspace.run("apply", "plan")
    assert rig.uids("deployments") == {key: uid for key, uid in deployments.items() if key[1] == "flux-system"}

    rig.deploy(app(calico=False, flux=False))
    assert (rig.items("deployments"), rig.git.find("gitops").deploy_keys) == ([], {})
    assert "terraform_data.after" in rig.workspace.run("state list")
    rig.deploy(app())
    assert (rig.uids("deployments").keys(), rig.uids("crds,namespaces,kustomizations")) == (deployments.keys(), lasting)


def autoscaler(version):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}, "maxReplicas": 3}
    return samples.thing(f"autoscaling/{version}", "HorizontalPodAutoscaler", "web", spec=spec)


def spelled(version, added, dropped):
    role = "rbac.authorization.k8s.io/v1", "ClusterRole"
    return [
        samples.config_map("gains", added and "default", version=version),
        samples.config_map("loses", dropped and "default", version=version),
        samples.thing(*role, "gains", added),
        samples.thing(*role, "loses", dropped),
        autoscaler(version),
        samples.crd("Widget", "example.com", versions=("v1", "v2")),
        samples.thing(f"example.com/{version}", "Widget", "w"),
    ]


@pytest.mark.parametrize("url", [False, True], ids=["file", "url"])
def test_a_new_spelling_of_the_same_object_keeps_its_uid(rig, url):
    def app(objects, id="m", **options):
        return several(rig, {id: {"objects": objects, "removal": RemovalPolicy.DESTROY, **options}}, url=url)

    rig.deploy(app(spelled("v1", None, "stray")))
    respelled = spelled("v2", "stray", None)
    rig.deploy(app(respelled))
    assert rig.deleted() == []
    assert rig.get("configmap", "gains", "default")["data"] == {"version": "v2"}

    if not url:
        assert "ClusterRole/stray/loses" in failure(rig.load(app(respelled, "n", moved_from="m")).plan)
        keys = [f"rbac.authorization.k8s.io/ClusterRole/{key}" for key in ("stray/loses", "gains")]
        rig.deploy(app(respelled, "n", moved_from={"m": keys}))
        assert rig.deleted() == []
    rig.workspace.destroy()
    assert len(rig.deleted()) == len(respelled)


def test_a_users_apply_only_override_still_keeps_an_object(rig):
    def app(stack, cluster):
        manifests([autoscaler("v2")])(stack, cluster).resources["apply_config"].add_override("apply_only", True)

    rig.deploy(app)
    rig.workspace.destroy()
    assert rig.names("hpa") == ["web"]


def with_policy(kube_object, policy):
    return {**kube_object, "metadata": {**kube_object["metadata"], "annotations": {"kube-addons/removal": policy}}}


@pytest.mark.parametrize("url", [False, True], ids=["file", "url"])
def test_an_annotation_gives_one_object_its_own_removal_policy(rig, url):
    rig.apply_as("someone", samples.config_map("theirs", own="1"))
    retained = [samples.workload("handed-over"), samples.config_map("theirs", added="2"), autoscaler("v2")]
    objects = [
        *(with_policy(item, "retain") for item in retained),
        with_policy(samples.namespace("scratch"), "destroy"),
    ]
    rig.deploy(several(rig, {"m": [*objects, KEPT]}, url=url))
    rig.deploy(several(rig, {"m": [*objects[1:], KEPT]}, url=url))
    rig.workspace.destroy()
    assert sorted(rig.deleted()) == [("configmaps", "kept"), ("namespaces", "scratch")]


def test_a_namespace_that_another_add_on_still_declares_is_not_deleted(rig):
    def holding(*objects):
        return {"objects": list(objects), "removal": RemovalPolicy.DESTROY}

    shop = samples.namespace("shop")
    rig.deploy(several(rig, {"a": holding(shop, KEPT), "b": holding(shop)}))
    rig.deploy(several(rig, {"a": holding(KEPT), "b": holding(shop)}))
    assert rig.deleted() == []
    rig.workspace.destroy()
    assert rig.get("namespace", "shop") is None


def test_flux_on_a_new_branch_of_an_existing_repository_is_renamed_and_then_disabled(rig):
    repository = rig.git.create("gitops")

    def app(id, **options):
        settings = {"repository": rig.repository(branch="prod"), "install": samples.small_flux(), **options}
        return lambda stack, cluster: Flux(stack, id, cluster=cluster, **settings)

    # With no plan in between, the branch is still in the state.
    rig.load(app("flux")).apply()
    history = repository.line("rev-list", "prod")
    rig.deploy(app("gitops", moved_from="flux"))
    assert (repository.line("rev-list", "prod"), rig.deleted()) == (history, [])
    rig.deploy(app("gitops", enabled=False))
    assert (repository.line("rev-list", "prod").endswith(history), repository.settings["archived"]) == (True, False)


@pytest.mark.parametrize("former", ["early", "flux"])
def test_an_object_moves_between_add_ons_of_two_kinds(rig, former):
    account = samples.thing("v1", "ServiceAccount", "source-controller", "flux-system")
    rig.deploy(several(rig, {former: [samples.namespace("flux-system"), account]}))

    def app(**options):
        return lambda stack, cluster: Flux(stack, "flux", cluster=cluster, install=samples.small_flux(), **options)

    assert lines_to_add(failure(rig.load(app()).plan)) == [("flux", former)]
    rig.deploy(app(moved_from=former))
    assert rig.deleted() == []


def test_a_move_finds_a_resource_that_the_user_has_named(rig):
    def app(constructs):
        def build(stack, cluster):
            several(rig, constructs)(stack, cluster)
            stack.node.find_child("a").resources["apply_config"].override_logical_id("legacy")

        return build

    rig.deploy(app({"a": [KEPT, SETTINGS]}))
    rig.deploy(app({"a": [KEPT], "b": {"objects": [SETTINGS], "moved_from": "a"}}))
    assert rig.deleted() == []


def test_a_download_with_a_variable_shares_and_gives_up_its_objects(rig):
    shop, url = samples.namespace("shop"), "https://example.com/a.yaml"

    def app(downloaded, local, **options):
        def build(stack, cluster):
            rig.mirror.add(url, samples.dump(downloaded))
            source = ManifestSource.url(url, headers={"Authorization": variable(stack, "token", sensitive=True)})
            Manifests(stack, "a", cluster=cluster, source=source)
            Manifests(stack, "b", cluster=cluster, source=ManifestSource.objects(local), **options)

        return build

    set_variables(rig.workspace, token="a")
    rig.deploy(app([shop, KEPT, SETTINGS], [shop, KEPT]))
    # The first of these two was in both add-ons, and needs no word.
    ((_, argument),) = lines_to_add(failure(rig.load(app([shop], [shop, KEPT, SETTINGS])).plan))
    assert argument == {"a": ["core/ConfigMap/settings"]}
    rig.deploy(app([shop], [shop, KEPT, SETTINGS], moved_from=argument))
    assert rig.deleted() == []


def test_a_namespace_that_has_moved_can_be_shared_with_its_former_add_on(rig):
    def labelled(label):
        return {**samples.namespace("shop"), "metadata": {"name": "shop", "labels": {label: "yes"}}}

    rig.deploy(several(rig, {"a": [labelled("b")]}))
    rig.deploy(several(rig, {"b": {"objects": [labelled("b")], "moved_from": "a"}}))
    rig.deploy(several(rig, {"a": [labelled("a")], "b": [labelled("b")]}))
    assert {"a", "b"} <= rig.get("namespace", "shop")["metadata"]["labels"].keys()


def test_a_value_that_becomes_sensitive_replaces_no_workload(rig):
    pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/a"}]}}
    job = samples.thing("batch/v1", "Job", "seed", spec={"ttlSecondsAfterFinished": 0, "template": pod})

    def app(sensitive):
        def build(stack, cluster):
            annotations = {"a": variable(stack, "value", sensitive=sensitive)}
            manifests([job, samples.workload("db", kind="StatefulSet", annotations=annotations)])(stack, cluster)

        return build

    set_variables(rig.workspace, value="a")
    for sensitive in (False, True, False):
        rig.deploy(app(sensitive))
    assert rig.deleted() == []


def test_names_that_wait_for_another_add_on_make_no_cycle(rig):
    samples.serve_upstream(rig.mirror)

    def app(stack, cluster):
        first = manifests([samples.namespace("late")])(stack, cluster)
        later = DataResource(stack, "later", input={"name": "late"}, depends_on=[first])
        known, unknown = (Fn.lookup(later.get_any_map_attribute(side), "name") for side in ("input", "output"))
        Manifests(stack, "named", cluster=cluster, source=ManifestSource.objects([samples.config_map("a", known)]))
        HelmOperator(stack, "helm", cluster=cluster, namespace=unknown, create_namespace=False)

    rig.deploy(app)
    assert rig.names("deployments", "late") == ["helm-operator"]


def test_a_wait_follows_an_override_of_the_namespace(rig):
    rig.kubectl("create", "namespace", "shop")

    def app(stack, cluster):
        applier = manifests([samples.workload("web")])(stack, cluster).resources["apply_workloads"]
        applier.add_override("override_namespace", "shop")

    rig.deploy(app)
    assert rig.get("deployment", "web", "shop")["status"]["readyReplicas"] == 1


@pytest.mark.parametrize("url", [False, True], ids=["file", "url"])
def test_an_old_line_that_lists_an_object_does_not_hold_it_back(rig, url):
    listed = {"first": ["core/ConfigMap/settings"]}
    rig.load(several(rig, {"a": {"objects": [KEPT, SETTINGS], "url": url, "moved_from": listed}})).apply()
    before = rig.uids("configmaps")
    moved_on = {
        "a": {"objects": [KEPT], "url": url, "moved_from": listed},
        "b": {"objects": [SETTINGS], "moved_from": ["a", "earlier"]},
    }
    rig.deploy(several(rig, moved_on))
    assert rig.uids("configmaps") == before


def test_the_new_owner_of_an_object_can_drop_its_fields_once_the_old_manager_has_let_go(rig):
    settings = samples.config_map("settings", "shop", a="1", b="2")
    rig.load(several(rig, {"shop": [samples.namespace("shop"), with_policy(settings, "retain")]})).apply()
    rig.apply_as("new-owner", settings)
    rig.load(several(rig, {"shop": []})).apply()
    (command,) = re.findall(r"(?ms)^echo .*? -f -$", (PROJECT / "docs/upgrades-and-removal.md").read_text())
    rig.sandbox.run("sh", "-c", command)
    rig.apply_as("new-owner", samples.config_map("settings", "shop", a="1"))
    live = rig.get("configmap", "settings", "shop")
    assert (live["data"], live["metadata"].get("annotations")) == ({"a": "1"}, None)
