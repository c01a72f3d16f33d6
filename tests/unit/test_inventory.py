"""What the engine decides of a cluster's objects at synth: their addresses, their order, and who may declare them."""

import pytest
from cdktf import App, TerraformStack

from kube_addons import Cluster, ConfigError, RemovalPolicy
from kube_addons._apply.names import name_of_object

from ..support import samples
from ..support.apps import awaited, manifests, synth, together
from ..support.charts import Chart


def annotated(kube_object, policy):
    return {**kube_object, "metadata": {**kube_object["metadata"], "annotations": {"kube-addons/removal": policy}}}


@pytest.mark.parametrize(
    ("key", "name"),
    [
        ("apps/Deployment/shop/web", "Deployment__shop__web"),
        ("core/Namespace/shop", "Namespace__shop"),
        ("cert-manager.io/Certificate/shop/example.com", "Certificate_cert-manager_io__shop__example_com"),
        ("serving.knative.dev/Service/shop/web", "Service_serving_knative_dev__shop__web"),
    ],
)
def test_an_address_reads_as_the_object_does(key, name):
    assert name_of_object(key) == name


def test_names_that_differ_only_in_what_an_address_cannot_hold_get_different_ones():
    names = ["a:b", "a.b", "a-b", "a_b", "a__b", "a..b", "a___watch", "a", "ä"]
    assert len({name_of_object(f"rbac.authorization.k8s.io/ClusterRole/{name}") for name in names}) == len(names)


def test_a_workload_waits_for_what_it_names_and_what_none_names_and_not_for_what_only_another_does():
    objects = [samples.namespace("shop"), *(samples.config_map(name, "shop") for name in ("a", "b", "loose"))]
    objects += [samples.workload(name, "shop") for name in "ab"]
    found = awaited(synth(manifests(objects)), "kubectl_manifest.cluster__Deployment__shop__a")
    assert {address.partition("__")[2] for address in found if address.startswith("kubectl")} == {
        "_inventory",
        "Namespace__shop",
        "ConfigMap__shop__a",
        "ConfigMap__shop__loose",
    }


def test_two_add_ons_that_disagree_on_a_field_of_a_namespace_are_refused():
    def labelled(id):
        return manifests([{**samples.namespace("shop"), "metadata": {"name": "shop", "labels": {"team": id}}}], id)

    with pytest.raises(ConfigError, match=r"test/b: core/Namespace/shop: test/a .* another metadata.labels.team"):
        synth(together(labelled("a"), labelled("b")))


@pytest.mark.parametrize("field", ["whenDeleted", "whenScaled"])
def test_a_stateful_set_whose_claims_would_go_with_it_needs_the_users_word(field):
    policy = {field: "Delete"}
    database = samples.workload("db", kind="StatefulSet", persistentVolumeClaimRetentionPolicy=policy)
    with pytest.raises(ConfigError, match=f"StatefulSet/db: spec.persistentVolumeClaimRetentionPolicy.{field}"):
        synth(manifests([database]))
    for agreed in (manifests([annotated(database, "destroy")]), manifests([database], removal=RemovalPolicy.DESTROY)):
        assert "cluster__StatefulSet__db" in synth(agreed)["resource"]["kubectl_manifest"]


SETTINGS, SHOP = samples.config_map("settings"), samples.namespace("shop")
KEPT = manifests([annotated(SETTINGS, "retain"), SHOP])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (manifests([SETTINGS]), manifests([SETTINGS])),
        (KEPT, manifests([SETTINGS])),
        (KEPT, manifests([SHOP], removal=RemovalPolicy.DESTROY)),
        (Chart().app("m"), Chart().app("m")),
    ],
)
def test_what_one_of_two_stacks_would_take_from_the_other_on_one_cluster_is_refused(tmp_path, first, second):
    app = App(outdir=str(tmp_path))

    def declare(name, context, build):
        stack = TerraformStack(app, name)
        build(stack, Cluster.from_kubeconfig(stack, "c", context=context))

    declare("first", "east", first)
    declare("elsewhere", "west", second)
    for name in ("keeping", "keeping-too"):
        declare(name, "north", KEPT)
    with pytest.raises(ConfigError, match=r"second/m: .*: first/m declares it on the same cluster"):
        declare("second", "east", second)
