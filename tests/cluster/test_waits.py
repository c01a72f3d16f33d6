"""A wait that fails stays red, and costs no object."""

import signal
import subprocess

from kube_addons import Cluster, HelmOperator, Manifests, ManifestSource, RemovalPolicy
from kube_addons.sandbox._controllers import HOLD_ANNOTATION
from kube_addons.sandbox._processes import spawned

from ..support import samples
from ..support.apps import manifests
from ..support.edits import failure
from ..support.rig import eventually

HELD = {HOLD_ANNOTATION: "yes"}


def impatient(build, id):
    """The same app, in which the wait of that resource gives up after three seconds."""
    return lambda stack, cluster: build(stack, cluster).node.find_child(id).add_override("timeouts.create", "3s")


def release_pods(rig):
    rig.kubectl("annotate", "pods", "--all", f"{HOLD_ANNOTATION}-")


def test_a_workload_that_was_taken_over_survives_a_timeout_and_an_interrupt(rig, engine):
    database = samples.workload("db", kind="StatefulSet", annotations=HELD)
    rig.apply_as("someone", database)
    before = rig.uids("statefulsets")
    assert "apps/StatefulSet/db" in failure(rig.load(impatient(manifests([database]), "apply_workloads")).apply)

    def patches():
        return sum(request["verb"] == "patch" for request in rig.requests())

    rig.load(manifests([database]))
    earlier, command = patches(), [engine, "apply", "-auto-approve"]
    with spawned(
        command, cwd=rig.workspace.folder, env=rig.workspace.environment, stdout=subprocess.DEVNULL
    ) as process:
        eventually(lambda: patches() > earlier)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1

    release_pods(rig)
    rig.deploy(manifests([database]))
    assert (rig.uids("statefulsets"), rig.deleted()) == (before, [])


def test_a_missing_right_to_watch_is_named_and_costs_no_object(rig):
    def allow(*verbs, also_watch=("pods",)):
        rights = ((["*"], verbs), (also_watch, ["watch"]))
        rules = [{"apiGroups": ["*"], "resources": kinds, "verbs": allowed} for kinds, allowed in rights]
        rig.apply_as("test", samples.thing("rbac.authorization.k8s.io/v1", "ClusterRole", "deployer", rules=rules))

    allow("get", "create", "patch", "delete")
    rig.kubectl("create", "serviceaccount", "deployer")
    rig.kubectl(
        "create", "clusterrolebinding", "deployer", "--clusterrole=deployer", "--serviceaccount=default:deployer"
    )
    api, token = rig.sandbox.cluster.api, rig.kubectl("create", "token", "deployer").strip()
    objects = [samples.crd("Widget", "example.com"), samples.workload("db", kind="StatefulSet")]
    rig.apply_as("someone", *objects)
    before = rig.uids("crds,statefulsets")

    def app(stack, _):
        cluster = Cluster.from_credentials(stack, "c", host=api.url, ca_certificate=api.ca_certificate, token=token)
        source = ManifestSource.objects(objects)
        Manifests(stack, "m", cluster=cluster, source=source, removal=RemovalPolicy.DESTROY)

    assert "Error: unknown with kubectl_manifest.m_apply_crds_established" in failure(rig.load(app).apply)
    allow("get", "create", "patch", "delete", also_watch=["customresourcedefinitions"])
    assert 'need_the_right_to_watch["apps/StatefulSet/db"]' in failure(rig.workspace.apply)
    allow("*")
    rig.deploy(app)
    assert rig.uids("crds,statefulsets") == before


def test_a_rollout_fails_at_its_deadline_and_stays_red_until_it_is_done(rig):
    def app(**options):
        web = samples.workload("web", progressDeadlineSeconds=2, **options)
        return impatient(manifests([web]), "apply_workloads_within_progress_deadline")

    rig.apply(app())
    rig.load(app(annotations=HELD))
    for _ in range(2):
        assert 'within_progress_deadline["apps/Deployment/web"]' in failure(rig.workspace.apply)
    release_pods(rig)
    rig.apply(app(annotations=HELD))
    rig.deploy(app(annotations={"next": "version"}, paused=True))
    assert rig.deleted() == []


def test_the_helm_operators_rollout_stays_red_too(rig):
    samples.serve_upstream(rig.mirror)

    def app(replicas):
        def build(stack, cluster):
            return HelmOperator(stack, "helm", cluster=cluster, replicas=replicas)

        return impatient(build, "deployment_rollout")

    rig.apply(app(0))
    quota = samples.thing("v1", "ResourceQuota", "hold", "flux", spec={"hard": {"pods": "0"}})
    rig.apply_as("test", quota)
    rig.load(app(1))
    for _ in range(2):
        assert "apps/Deployment/flux/helm-operator" in failure(rig.workspace.apply)
