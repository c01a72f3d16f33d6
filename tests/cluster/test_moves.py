"""An object that the app still declares keeps its UID, however it moves."""

import re

import pytest
from cdktf import DataResource, Fn
from constructs import Construct

from kube_addons import Calico, Cluster, Flux, HelmOperator, Manifests, ManifestSource, RemovalPolicy

from ..support import samples
from ..support.apps import PROJECT, manifests, set_variables, variable
from ..support.edits import failure, lines_to_add, several
from ..support.flux import BareFlux
from ..support.rig import deletions
from ..support.side_by_side import ApplyFails, Destroy, PlanStops, SideBySide, variants

KINDS = "configmaps,secrets,deployments"
SETTINGS, KEPT = samples.config_map("settings", a="1"), samples.config_map("kept")


def asked_of(paths, message):
    """The lines that a stopped plan asks for, in those constructs."""
    return [(path, argument) for path, argument in lines_to_add(message) if path in paths]


def follow_advice(rig, constructs, **options):
    """Deploys an app whose plan stops, with the lines that the plan asks for. Returns those."""
    asked = asked_of(constructs, (yield ApplyFails(several(rig, constructs, **options))))
    declared = {path: {"objects": constructs[path], "moved_from": argument} for path, argument in asked}
    yield several(rig, constructs | declared, **options)
    return asked


def autoscaler(version, name="web"):
    spec = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "none"}, "maxReplicas": 3}
    return samples.thing(f"autoscaling/{version}", "HorizontalPodAutoscaler", name, spec=spec)


def with_policy(kube_object, policy):
    return {**kube_object, "metadata": {**kube_object["metadata"], "annotations": {"kube-addons/removal": policy}}}


def deleted(rig, prefix):
    """Of the objects whose names start so."""
    return sorted((resource, name) for resource, name in rig.deleted() if name.startswith(prefix))


@pytest.mark.usefixtures("engine")
class TestAdvice(SideBySide):
    """While any other construct has a moved_from, the advice names an object's first owner. So these stand alone."""

    @variants("file", "url")
    def case_a_move_stops_until_it_is_declared_and_then_changes_no_uid(self, rig, way):
        a, b, c, url = f"{way}-a", f"{way}-b", f"{way}/c", way == "url"
        kept, secret = samples.config_map(f"{way}-kept"), samples.thing("v1", "Secret", way, data={"a": "YQ=="})
        objects = [samples.config_map(way, a="1"), secret, samples.workload(way)]
        keys = [f"apps/Deployment/{way}", f"core/ConfigMap/{way}", f"core/Secret/{way}"]
        yield several(rig, {a: [kept, *objects]}, url=url)
        before = rig.uids(KINDS)
        assert (yield from follow_advice(rig, {a: [kept], b: objects}, url=url)) == [(b, {a: keys} if url else a)]
        # In each of these, the last moved_from is dropped in the same edit.
        assert (yield from follow_advice(rig, {a: [kept], c: objects}, url=url)) == [(c, b)]
        assert (yield from follow_advice(rig, {a: [kept, *objects]}, url=url)) == [(a, {c: keys} if url else c)]
        assert (before.items() <= rig.uids(KINDS).items(), rig.deleted()) == (True, [])


class TestMoves(SideBySide):
    """No case deletes anything, so each ends by looking at all that has been deleted."""

    @variants("typo", "other")
    def case_a_moved_from_that_names_the_wrong_construct_stops_too(self, rig, wrong):
        objects = [samples.config_map(f"{wrong}-{number}") for number in (1, 2)]
        yield several(rig, {f"{wrong}-a": objects[:1], f"{wrong}-z": objects[1:]})
        edit = {"objects": objects, "moved_from": "typo" if wrong == "typo" else "other-z"}
        assert (f"{wrong}-b", f"{wrong}-a") in lines_to_add((yield ApplyFails(several(rig, {f"{wrong}-b": edit}))))
        yield several(rig, {f"{wrong}-b": {"objects": objects, "moved_from": [f"{wrong}-a", f"test/{wrong}-z"]}})
        assert rig.deleted() == []

    def case_a_field_that_is_dropped_after_a_rename_goes(self, rig):
        def objects(*dropped):
            web = samples.workload("fields")
            web["spec"]["template"]["spec"].update(dict.fromkeys(dropped, True))
            return [samples.config_map("fields", a="1", **dict.fromkeys(dropped, "2")), web]

        yield several(rig, {"fields": objects("hostNetwork")})
        yield several(rig, {"renamed": {"objects": objects("hostNetwork"), "moved_from": "fields"}})
        yield several(rig, {"renamed": objects()})
        assert rig.get("configmap", "fields", "default")["data"] == {"a": "1"}
        assert "hostNetwork" not in rig.get("deployment", "fields", "default")["spec"]["template"]["spec"]
        assert rig.deleted() == []

    def case_a_move_finds_a_resource_that_the_user_has_named(self, rig):
        def app(constructs):
            def build(stack, cluster):
                several(rig, constructs)(stack, cluster)
                stack.node.find_child("named").resources["apply_config"].override_logical_id("legacy")

            return build

        stays, moves = samples.config_map("named-1"), samples.config_map("named-2")
        yield app({"named": [stays, moves]})
        yield app({"named": [stays], "unnamed": {"objects": [moves], "moved_from": "named"}})
        assert rig.deleted() == []

    def case_a_download_with_a_variable_shares_and_gives_up_its_objects(self, rig):
        shop, url = samples.namespace("shop"), "https://example.com/private.yaml"

        def app(downloaded, local, **options):
            def build(stack, cluster):
                rig.mirror.add(url, samples.dump(downloaded))
                source = ManifestSource.url(url, headers={"Authorization": variable(stack, "token", sensitive=True)})
                Manifests(stack, "private", cluster=cluster, source=source)
                Manifests(stack, "local", cluster=cluster, source=ManifestSource.objects(local), **options)

            return build

        set_variables(rig.workspace, token="a")
        yield app([shop, KEPT, SETTINGS], [shop, KEPT])
        # The first of these two was in both add-ons, and needs no word.
        ((_, argument),) = asked_of(["local"], (yield ApplyFails(app([shop], [shop, KEPT, SETTINGS]))))
        assert argument == {"private": ["core/ConfigMap/settings"]}
        yield app([shop], [shop, KEPT, SETTINGS], moved_from=argument)
        assert rig.deleted() == []

    def case_a_namespace_that_has_moved_can_be_shared_with_its_former_add_on(self, rig):
        def labelled(label):
            return {**samples.namespace("shared"), "metadata": {"name": "shared", "labels": {label: "yes"}}}

        yield several(rig, {"former": [labelled("b")]})
        yield several(rig, {"later": {"objects": [labelled("b")], "moved_from": "former"}})
        yield several(rig, {"former": [labelled("a")], "later": [labelled("b")]})
        assert {"a", "b"} <= rig.get("namespace", "shared")["metadata"]["labels"].keys()

    def case_a_value_that_becomes_sensitive_replaces_no_workload(self, rig):
        pod = {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "example.com/a"}]}}
        job = samples.thing("batch/v1", "Job", "seed", spec={"ttlSecondsAfterFinished": 0, "template": pod})

        def app(sensitive):
            def build(stack, cluster):
                annotations = {"a": variable(stack, "value", sensitive=sensitive)}
                manifests([job, samples.workload("db", kind="StatefulSet", annotations=annotations)])(stack, cluster)

            return build

        set_variables(rig.workspace, value="a")
        for sensitive in (False, True, False):
            yield app(sensitive)
        assert rig.deleted() == []


def spelled(way, version, added, dropped):
    role = "rbac.authorization.k8s.io/v1", "ClusterRole"
    return [
        samples.config_map(f"spelled-{way}-gains", added and "default", version=version),
        samples.config_map(f"spelled-{way}-loses", dropped and "default", version=version),
        samples.thing(*role, f"spelled-{way}-gains", added),
        samples.thing(*role, f"spelled-{way}-loses", dropped),
        autoscaler(version, f"spelled-{way}"),
        samples.crd("Widget", f"{way}.example.com", versions=("v1", "v2"), plural=f"spelled-{way}"),
        samples.thing(f"{way}.example.com/{version}", "Widget", f"spelled-{way}"),
    ]


class TestRemoval(SideBySide):
    @variants("file", "url")
    def case_a_new_spelling_of_the_same_object_keeps_its_uid(self, rig, way):
        def app(objects, id=f"spelled-{way}", **options):
            return several(
                rig, {id: {"objects": objects, "removal": RemovalPolicy.DESTROY, **options}}, url=way == "url"
            )

        yield app(spelled(way, "v1", None, "stray"))
        respelled = spelled(way, "v2", "stray", None)
        yield app(respelled)
        assert rig.get("configmap", f"spelled-{way}-gains", "default")["data"] == {"version": "v2"}
        if way == "file":
            old = ("stray/spelled-file-loses", "spelled-file-gains")
            assert f"ClusterRole/{old[0]}" in (yield PlanStops(app(respelled, "n", moved_from="spelled-file")))
            keys = [f"rbac.authorization.k8s.io/ClusterRole/{key}" for key in old]
            yield app(respelled, "n", moved_from={"spelled-file": keys})
        assert deleted(rig, f"spelled-{way}") == []
        yield Destroy()
        assert len(deleted(rig, f"spelled-{way}")) == len(respelled)

    def case_a_users_apply_only_override_still_keeps_an_object(self, rig):
        def app(stack, cluster):
            addon = manifests([autoscaler("v2", "overridden")], "overridden")(stack, cluster)
            addon.resources["apply_config"].add_override("apply_only", True)

        yield app
        yield Destroy()
        assert rig.get("hpa", "overridden", "default")

    @variants("file", "url")
    def case_an_annotation_gives_one_object_its_own_removal_policy(self, rig, way):
        name = f"annotated-{way}"
        rig.apply_as("someone", samples.config_map(f"{name}-theirs", own="1"))
        retained = [samples.workload(name), samples.config_map(f"{name}-theirs", added="2"), autoscaler("v2", name)]
        objects = [with_policy(item, "retain") for item in retained]
        objects += [with_policy(samples.namespace(name), "destroy"), samples.config_map(name)]
        yield several(rig, {name: objects}, url=way == "url")
        yield several(rig, {name: objects[1:]}, url=way == "url")
        yield Destroy()
        assert deleted(rig, name) == [("configmaps", name), ("namespaces", name)]

    def case_a_namespace_that_another_add_on_still_declares_is_not_deleted(self, rig):
        def holding(*objects):
            return {"objects": list(objects), "removal": RemovalPolicy.DESTROY}

        shared = samples.namespace("shared")
        yield several(rig, {"a": holding(shared, KEPT), "b": holding(shared)})
        yield several(rig, {"a": holding(KEPT), "b": holding(shared)})
        assert deleted(rig, "shared") == []
        yield Destroy()
        assert rig.get("namespace", "shared") is None

    @variants("file", "url")
    def case_an_old_line_that_lists_an_object_does_not_hold_it_back(self, rig, way):
        name = f"listed-{way}"
        stays, moves = samples.config_map(f"{name}-stays"), samples.config_map(name)
        options = {"url": way == "url", "moved_from": {f"{name}-first": [f"core/ConfigMap/{name}"]}}
        yield several(rig, {name: {"objects": [stays, moves], **options}})
        moved_on = {"objects": [moves], "moved_from": [name, f"{name}-earlier"]}
        yield several(rig, {name: {"objects": [stays], **options}, f"{name}-next": moved_on})
        assert deleted(rig, name) == []

    def case_the_new_owner_of_an_object_can_drop_its_fields_once_the_old_manager_has_let_go(self, rig):
        settings = samples.config_map("settings", "shop", a="1", b="2")
        yield several(rig, {"shop": [samples.namespace("shop"), with_policy(settings, "retain")]})
        rig.apply_as("new-owner", settings)
        yield several(rig, {"shop": []})
        (command,) = re.findall(r"(?ms)^echo .*? -f -$", (PROJECT / "docs/upgrades-and-removal.md").read_text())
        rig.sandbox.run("sh", "-c", command)
        rig.apply_as("new-owner", samples.config_map("settings", "shop", a="1"))
        live = rig.get("configmap", "settings", "shop")
        assert (live["data"], live["metadata"].get("annotations")) == ({"a": "1"}, None)

    def case_a_wait_follows_an_override_of_the_namespace(self, rig):
        rig.apply_as("test", samples.namespace("elsewhere"))

        def app(stack, cluster):
            applier = manifests([samples.workload("web")])(stack, cluster).resources["apply_workloads"]
            applier.add_override("override_namespace", "elsewhere")

        yield app
        assert rig.get("deployment", "web", "elsewhere")["status"]["readyReplicas"] == 1


def test_add_ons_move_with_their_releases_keys_and_branches_and_a_disabled_one_goes_alone_and_comes_back(rig, host):
    samples.serve_upstream(rig.mirror)
    flux, branched, existing = BareFlux(rig, "flux-system"), BareFlux(rig, "branched"), rig.git.create("branched")
    ids = ("branched", "calico", "flux", "helm")

    def app(group, *, moved=(), off=()):
        def build(stack, cluster):
            scope = Construct(stack, group) if group else stack
            options = {id: {"moved_from": id if id in moved else (), "enabled": id not in off} for id in ids}
            network = Calico(scope, "calico", cluster=cluster, network_policy=False, **options["calico"])
            gitops = flux.app(flux.hosted(create=True), id="flux", depends_on=[network], **options["flux"])
            DataResource(stack, "after", depends_on=[gitops(scope, cluster)])
            branched.app(branched.hosted(branch="prod"), **options["branched"])(scope, cluster)
            HelmOperator(scope, "helm", cluster=cluster, **options["helm"])

        return build

    # With no apply in between, the new branch is still in the state when its add-on moves.
    rig.apply(app(None))
    repository, history = rig.git.find("flux-system"), existing.line("rev-list", "prod")
    before = rig.uids(KINDS), dict(repository.deploy_keys), flux.secret(), history
    asked = lines_to_add(failure(rig.load(app("platform", moved=ids[:1])).plan))
    assert sorted(asked) == [(f"platform/{id}", id) for id in ids[1:]]
    assert deletions(rig.load(app("platform", moved=ids)).plan()) == []
    rig.workspace.run("apply", "plan")
    assert (rig.uids(KINDS), repository.deploy_keys, flux.secret(), existing.line("rev-list", "prod")) == before
    assert rig.deleted() == []

    # This edit also drops each moved_from, which changes nothing.
    lasting, deployments = rig.uids("crds,namespaces,kustomizations"), rig.uids("deployments")
    plan = rig.load(app("platform", off=["calico"])).plan()
    assert [change.address for change in plan.changes if not re.search("calico|cluster_", change.address)] == []
    rig.workspace.run("apply", "plan")
    assert rig.uids("deployments") == {key: uid for key, uid in deployments.items() if key[1] != "tigera-operator"}

    rig.apply(app("platform", off=["calico", "flux", "branched"]))
    assert (rig.names("deployments"), repository.deploy_keys) == (["helm-operator"], {})
    assert (existing.line("rev-list", "prod").endswith(history), existing.settings["archived"]) == (True, False)
    assert "terraform_data.after" in rig.workspace.run("state list")
    rig.deploy(app("platform"))
    assert (rig.uids("deployments").keys(), rig.uids("crds,namespaces,kustomizations")) == (deployments.keys(), lasting)


def test_a_rename_of_the_cluster_along_with_its_add_on_loses_nothing(rig):
    def app(cluster_id, id, **options):
        return lambda stack, _: manifests([SETTINGS], id, **options)(stack, Cluster.from_kubeconfig(stack, cluster_id))

    rig.apply(app("east", "a"))
    assert "Provider configuration not present" in failure(rig.load(app("west", "b")).plan)
    rig.deploy(app("west", "b", moved_from="a"))
    assert rig.deleted() == []


def test_an_object_moves_between_add_ons_of_two_kinds(rig):
    """One Flux takes it from a construct of another id, and one from a construct of its own id."""
    formers = {"first": "early", "second": "second"}

    def objects(name):
        return [samples.namespace(name), samples.thing("v1", "ServiceAccount", "source-controller", name)]

    def app(declared):
        def build(stack, cluster):
            for name, former in formers.items():
                install = samples.small_flux(namespace=name)
                Flux(stack, name, cluster=cluster, install=install, wait=False, moved_from=former if declared else ())

        return build

    rig.apply(several(rig, {former: objects(name) for name, former in formers.items()}))
    assert dict(lines_to_add(failure(rig.load(app(False)).plan))) == formers
    rig.deploy(app(True))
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
