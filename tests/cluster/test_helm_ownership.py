"""Whose release it is and whose its objects are, as only the cluster can tell."""

import json
import re

import pytest
from cdktf import TerraformHclModule

from kube_addons import Cluster, ConfigError
from kube_addons_providers.helm import HelmProvider
from kube_addons_providers.kubectl import KubectlProvider

from ..support import charts, samples
from ..support.apps import manifests, together
from ..support.charts import CLAIM, KEEP, Chart, annotated, when
from ..support.commands import entries_in, helm_by_hand, in_process, live_diff, run_printed, unready
from ..support.edits import failure
from ..support.marks import slow

DATA = samples.thing("v1", "PersistentVolumeClaim", "data", spec=CLAIM)
RETAIN = {"kube-addons/removal": "retain"}
BACKEND = {"service": {"name": "web", "port": {"number": 80}}}
SHOP = {
    "values.yaml": {"replicas": 1, "installCRDs": True},
    "templates/web.yaml": samples.dump([samples.workload("web", replicas=7)]).replace("7", "{{ .Values.replicas }}"),
    "templates/ingress.yaml": when(
        "ingress", samples.thing("networking.k8s.io/v1", "Ingress", "web", spec={"defaultBackend": BACKEND})
    ),
}
MODULE = """
variable "repository" {}
resource "helm_release" "this" {
  count            = 1
  name             = "moduled"
  namespace        = "moduled"
  create_namespace = true
  repository       = var.repository
  chart            = "moduled"
  version          = "1.0.0"
  set              = [{ name = "replicas", value = "2" }]
}
"""


def on_own_providers(rig, build):
    def app(stack, _):
        settings = {"config_path": str(rig.cluster.kubeconfig)}
        own = {
            "kubectl": KubectlProvider(stack, "k", **settings),
            "helm": HelmProvider(stack, "h", kubernetes=settings),
        }
        build(stack, Cluster.from_providers(stack, "own", **own))

    return app


def adopted(rig, folder, *arguments):
    """The app that `kube-addons adopt` prints, and its steps."""
    result = in_process("adopt", *arguments, "--out", folder, env=rig.workspace.environment)
    assert result.returncode == 0, result.stderr
    return (lambda stack, cluster: exec(result.stdout, {"stack": stack, "cluster": cluster})), result.stderr


def test_a_release_of_the_helm_cli_or_of_a_module_is_taken_over_only_when_asked_and_then_nothing_changes(rig, tmp_path):
    shop, moduled = Chart(rig), Chart(rig, "moduled")
    sized = samples.dump([samples.workload("cache", annotations={"size": "SIZE"})])
    contents = {
        **SHOP,
        "templates/crds.yaml": when("installCRDs", shop.crd("Widget")),
        "templates/cache.yaml": sized.replace("SIZE", '"{{ .Values.size }}"'),
    }
    shop.publish(contents)
    newer = shop.publish({**contents, "templates/old.yaml": when("store", DATA)}, "2.0.0")
    moduled.publish(SHOP)
    settings = "--set=replicas=3,ingress=true,store=true,password=a-marker,size=20000000"
    rig.sandbox.run("helm", "install", "shop", newer, "--namespace=shop", "--create-namespace", settings, "--wait")
    rig.apply_as("user", shop.thing("Widget", namespace="shop"))
    (tmp_path / "module").mkdir()
    (tmp_path / "module/main.tf").write_text(MODULE)

    def with_module(stack, _):
        HelmProvider(stack, "helm", kubernetes={"config_path": str(rig.cluster.kubeconfig)})
        variables = {"repository": f"{rig.mirror.url}/charts.example.com"}
        TerraformHclModule(stack, "addons", source=str(tmp_path / "module"), variables=variables)

    rig.apply(with_module)
    old = rig.workspace
    (tmp_path / "old.tfstate").write_text(rig.state())
    kinds = "crds,widgets,deployments,pods,pvc,ingresses"
    before, deleted = rig.uids(kinds), rig.deleted()
    rig.start_over()

    misnamed = failure(rig.load(shop.app(crd_switch="installCRDs", release_name="store")).plan)
    assert "widgets.shop.example.com belong to the release shop/shop" in misnamed
    older = shop.app(crd_switch="installCRDs")
    assert run_printed(rig, failure(rig.load(older).plan)) == 1
    assert "a release shop/shop that this state did not make" in failure(rig.load(on_own_providers(rig, older)).plan)

    # The new chart has neither the Ingress, which goes to a manifest, nor the owner of a claim.
    taking = shop.app(crd_switch="installCRDs", take_over=True)
    own(rig, "pvc", "data", rig.get("ingress", "web", "shop"))
    ingress = samples.thing("networking.k8s.io/v1", "Ingress", "web", "shop", spec={"defaultBackend": BACKEND})
    message = failure(rig.load(together(taking, manifests([ingress]))).plan)
    assert "networking.k8s.io/Ingress/shop/web goes from the release shop/shop" in message
    assert "core/PersistentVolumeClaim/shop/data belongs to networking.k8s.io/Ingress/shop/web" in message
    rig.kubectl("patch", "pvc", "data", "-n", "shop", "--type=merge", "-p", '{"metadata": {"ownerReferences": null}}')

    rig.load(taking)
    result = live_diff(rig, "--fail-on=delete", "--full")
    assert (result.returncode, "a-marker" in result.stdout) == (3, False)
    for line in ("- Ingress shop/web", "version: 2.0.0 -> 1.0.0", "values.replicas: 3", "spec.replicas: 3 -> 1"):
        assert line in result.stdout

    for arguments, problem in (
        (["shop/typo", "--chart", charts.REPOSITORY], "The cluster has no release shop/typo"),
        (["shop/shop"], "Nothing says where the chart shop of shop/shop is from"),
    ):
        refused = in_process("adopt", *arguments, "--out", tmp_path / "none", env=rig.workspace.environment)
        assert (problem in refused.stderr, (tmp_path / "none").exists()) == (True, False)
    from_cli, _ = adopted(rig, tmp_path, "shop/shop", "--chart", charts.REPOSITORY)
    from_state, steps = adopted(rig, tmp_path, "--state", tmp_path / "old.tfstate")
    assert "terraform state rm 'module.addons.helm_release.this[0]'" in steps
    old.run("state rm", "module.addons.helm_release.this[0]")
    old.destroy()
    with pytest.raises(ConfigError, match="holds core/PersistentVolumeClaim/shop/data"):
        rig.load(from_cli)
    (values := tmp_path / "shop.shop.yaml").write_text(values.read_text().replace("store: true", "store: false"))
    rig.load(together(from_cli, from_state))
    found = entries_in(live_diff(rig, "--format=json"))
    assert [key for key in found if key[0] == "created" or key[1] == "Deployment"] == []
    rig.deploy(together(from_cli, from_state))
    assert (rig.uids(kinds), rig.deleted()) == (before, deleted)
    assert (shop.received()["password"], moduled.received()["replicas"]) == ("a-marker", 2)


@pytest.mark.usefixtures("engine")
@slow
def test_a_stack_of_releases_alone_stops_at_the_wrong_cluster_and_can_hand_a_release_to_another_state(rig, tmp_path):
    (shop := Chart(rig)).publish({"values.yaml": {"tier": "none", "verbose": False}})
    rig.apply(shop.app(values={"tier": "staging"}))
    staging, state = rig.workspace, rig.state()
    rig.start_over()
    # To the first state, this is now production's cluster.
    rig.deploy(shop.app(take_over=True))
    assert shop.received()["tier"] == "none"
    for step in (staging.plan, staging.destroy):
        assert "probably the wrong cluster" in failure(step)

    loaded, rig.workspace = rig.workspace, staging
    assert "which this state has had, so it is probably" in failure(rig.load(shop.app(enabled=False)).plan)
    rig.load(shop.app(values={"tier": "staging"}))
    rig.workspace = loaded

    # The same, where the Helm CLI has made the release.
    rig.kubectl("delete", "configmap", "kube-addons.shop.shop")
    for step in (staging.plan, staging.destroy):
        assert "without the ConfigMap kube-addons.shop.shop" in failure(step)

    (tmp_path / "old.tfstate").write_text(state)
    _, steps = adopted(rig, tmp_path, "--state", tmp_path / "old.tfstate", "--chart", charts.REPOSITORY)
    staging.run("state rm", *re.search("terraform state rm (.*)", steps)[1].split())
    assert "helm_release" not in staging.run("state list")
    assert shop.received()["tier"] == "none"


def secret(name, namespace=None):
    return samples.thing("v1", "Secret", name, namespace, stringData={"a": "b"})


def test_an_object_that_changes_its_owner_keeps_its_uid_by_the_steps_that_the_plan_prints(rig):
    first, second, named = (Chart(rig, name) for name in ("first", "second", "named"))
    names = ("to-manifest", "to-chart", "to-release")
    for chart in (first, second):
        chart.publish({f"templates/{name}.yaml": when(name.replace("-", "_"), secret(name, "first")) for name in names})
    named.publish({"templates/claim.yaml": annotated(DATA, KEEP)})
    start = first.app(values={"to_manifest": True, "to_release": True})
    rig.apply(together(start, named.app(), manifests([samples.namespace("first"), secret("to-chart", "first")])))

    def uids():
        return {key: uid for key, uid in rig.uids("secrets,pvc").items() if not key[2].startswith("sh.helm")}

    def moved(**options):
        return together(
            first.app(values={"to_chart": True}, **options),
            second.app(values={"to_release": True}, **options),
            named.app(release_name="renamed", **options),
            manifests([samples.namespace("first"), secret("to-manifest", "first")]),
        )

    before, message = uids(), failure(rig.load(moved()).plan)
    for finding in (
        "core/Secret/first/to-manifest goes from the release first/first",
        "core/Secret/first/to-release goes from the release first/first",
        "core/Secret/first/to-chart goes from a manifest to the release first/first",
        "The uninstall of named/named would delete core/ConfigMap/named/received",
        "core/PersistentVolumeClaim/named/data exists, and does not belong to the release named/renamed",
    ):
        assert finding in message
    retained = annotated(secret("to-chart", "first"), RETAIN)
    rig.apply(together(start, named.app(), manifests([samples.namespace("first"), retained])))
    assert run_printed(rig, message) == 6
    rig.deploy(moved(take_over=True))
    assert uids() == before


def test_the_last_release_is_guarded_as_it_leaves_and_one_that_is_installed_anew_by_hand_is_put_back(rig):
    archive = (shop := Chart(rig)).publish({})
    rig.apply(app := on_own_providers(rig, shop.app(values={"by": "the app"})))
    in_a_manifest = on_own_providers(rig, manifests([samples.config_map("received", "shop")]))
    assert "The uninstall of shop/shop would delete core/ConfigMap/shop/received" in failure(
        rig.load(in_a_manifest).plan
    )

    rig.sandbox.run("helm", "uninstall", "shop", "--namespace=shop")
    helm_by_hand(rig, "install", "shop", archive, "--namespace=shop", "--set=by=hand")
    rig.load(app)
    assert "installed it anew" in unready(rig)["Helm release shop/shop"]
    rig.workspace.apply(re.search(r"-replace=\S+_repair", failure(rig.workspace.plan))[0])
    rig.assert_settled()
    assert shop.received() == {"by": "the app"}


def own(rig, kind, name, owner):
    """As an operator would."""
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        key: owner["metadata"][key] for key in ("name", "uid")
    }
    patch = json.dumps({"metadata": {"ownerReferences": [reference]}})
    rig.kubectl("patch", kind, name, "-n", owner["metadata"]["namespace"], "--type=merge", "-p", patch)
