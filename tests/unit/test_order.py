"""The order that the library gives to add-ons with no depends_on."""

import re

import pytest
from cdktf import DataResource, TerraformLocal
from constructs import Construct

from kube_addons import (
    Addon,
    AwsEbsCsiDriver,
    AwsLoadBalancerController,
    Calico,
    Cilium,
    Cluster,
    ConfigError,
    HelmChart,
    HelmRelease,
    Kyverno,
    Manifests,
)

from ..support import charts, samples
from ..support.apps import awaited, synth
from ..support.catalogue import eks

WIDGET = samples.thing("example.com/v1", "Widget", "first")


def order_in(build):
    """By add-on, those that it waits for directly."""
    values = synth(build)["locals"]
    return {
        name.removesuffix("_ready"): set(re.findall(r"local\.(\w+)_ready", value))
        for name, value in values.items()
        if name.endswith("_ready")
    }


@pytest.mark.parametrize("network", [Calico, Cilium])
def test_each_stage_waits_for_those_before_it_whatever_the_order_in_the_app(network):
    def app(stack, other):
        cluster = eks(stack)
        Addon(stack, "app", cluster=cluster)
        AwsEbsCsiDriver(stack, "storage", cluster=cluster, identity=None)
        Kyverno(stack, "policies", cluster=cluster)
        AwsLoadBalancerController(stack, "balancers", cluster=cluster, identity=None)
        network(stack, "network", cluster=cluster)
        Addon(stack, "disabled", cluster=cluster, enabled=False)
        Addon(stack, "elsewhere", cluster=other)

    assert order_in(app) == {
        "network": set(),
        "balancers": {"network"},
        "policies": {"network", "balancers"},
        "storage": {"network", "balancers", "policies"},
        "app": {"network", "balancers", "policies", "storage"},
        "disabled": set(),
        "elsewhere": set(),
    }


def test_what_the_network_waits_for_comes_first_also_behind_resources_of_the_users():
    def app(stack, cluster):
        before, behind = Addon(stack, "before", cluster=cluster), Addon(stack, "behind", cluster=cluster)
        first = DataResource(stack, "first", depends_on=[behind])
        Cilium(stack, "network", cluster=cluster, depends_on=[before, DataResource(stack, "next", depends_on=[first])])
        Addon(stack, "after", cluster=cluster)

    assert order_in(app) == {"before": set(), "behind": set(), "network": {"before"}, "after": {"network"}}


@pytest.mark.parametrize("place", ["manifest", "crds/a.yaml", "templates/a.yaml"])
def test_a_crd_comes_before_its_objects(place, tmp_path):
    charts.write(tmp_path, "shop", {place: charts.crd("Widget")})

    def app(stack, cluster):
        Manifests(stack, "objects", cluster=cluster, objects=[WIDGET])
        Manifests(stack, "other", cluster=cluster, objects=[samples.thing("example.com/v1", "Gadget", "a")])
        Manifests(stack, "elsewhere", cluster=Cluster.from_kubeconfig(stack, "far"), objects=[WIDGET])
        if place == "manifest":
            Manifests(stack, "crds", cluster=cluster, objects=[charts.crd("Widget")])
        else:
            HelmRelease(stack, "crds", cluster=cluster, chart=HelmChart.local(tmp_path), namespace="shop")

    assert order_in(app) == {"objects": {"crds"}, "other": set(), "elsewhere": set(), "crds": set()}


def release(stack, cluster, folder, name, *objects, **options):
    charts.write(folder / name, name, {"templates/all.yaml": samples.dump(objects)})
    return HelmRelease(stack, name, cluster=cluster, chart=HelmChart.local(folder / name), namespace=name, **options)


MONITORS = samples.crd("ServiceMonitor", "monitoring.coreos.com")
MONITOR = samples.thing("monitoring.coreos.com/v1", "ServiceMonitor", "web")


def test_a_chart_waits_for_the_crds_of_what_it_renders(tmp_path):
    def app(stack, cluster):
        release(stack, cluster, tmp_path, "shop", MONITOR)
        release(stack, cluster, tmp_path, "plain", samples.workload("web"))
        release(stack, cluster, tmp_path, "monitoring", MONITORS)

    assert order_in(app) == {"shop": {"monitoring"}, "plain": set(), "monitoring": set()}


def test_where_the_other_add_on_has_to_wait_its_crd_goes_ahead_alone(tmp_path):
    def app(stack, cluster):
        first = release(stack, cluster, tmp_path, "first", MONITOR)
        release(stack, cluster, tmp_path, "monitoring", MONITORS, samples.workload("web"), depends_on=[first])

    configuration = synth(app)
    crd = "kubectl_manifest.cluster__CustomResourceDefinition__servicemonitors_monitoring_coreos_com"
    assert order_in(app) == {"first": set(), "monitoring": {"first"}}
    assert crd in awaited(configuration, "helm_release.cluster__Release__first__first")
    first_steps = {name.rpartition("cluster___")[2] for name in awaited(configuration, crd)}
    assert first_steps == {"gate", "inventory", "claim_policy_binding"}


def test_a_controller_that_a_charts_pods_may_need_comes_before_its_stage_but_never_before_the_network(tmp_path):
    class Early(HelmRelease):
        STAGE = "load-balancing"

    class Network(HelmRelease):
        STAGE = "network"

    def app(stack, cluster):
        for kind, name, item in ((Early, "early", WIDGET), (Early, "watched", MONITOR), (Network, "network", WIDGET)):
            charts.write(tmp_path / name, name, {"templates/a.yaml": item})
            kind(stack, name, cluster=cluster, chart=HelmChart.local(tmp_path / name), namespace=name)
        release(stack, cluster, tmp_path, "widgets", charts.crd("Widget"))
        release(stack, cluster, tmp_path, "monitoring", MONITORS)

    assert order_in(app) == {
        "network": set(),
        "watched": {"network"},
        "widgets": {"network", "watched"},
        "early": {"network", "widgets"},
        "monitoring": {"network", "watched", "early"},
    }


@pytest.mark.parametrize(
    ("kind", "user"),
    [
        ("networking.k8s.io/v1/IngressClass", samples.thing("networking.k8s.io/v1", "Ingress", "web", spec={})),
        ("storage.k8s.io/v1/StorageClass", samples.thing("v1", "PersistentVolumeClaim", "data", spec={})),
        ("storage.k8s.io/v1/StorageClass", samples.workload("db", kind="StatefulSet", volumeClaimTemplates=[{}])),
    ],
    ids=["ingress", "claim", "claim template"],
)
def test_a_default_class_comes_before_the_objects_that_name_none(tmp_path, kind, user):
    version, _, kind = kind.rpartition("/")
    other = samples.thing(version, kind, "other")
    default = charts.annotated(
        samples.thing(version, kind, "a"), {f"{kind.lower()}.kubernetes.io/is-default-class": "true"}
    )

    def app(stack, cluster):
        Manifests(stack, "objects", cluster=cluster, objects=[user])
        release(stack, cluster, tmp_path, "shop", charts.annotated(user, charts.KEEP))
        release(stack, cluster, tmp_path, "other", other)
        release(stack, cluster, tmp_path, "classes", default)

    assert order_in(app) == {"objects": {"classes"}, "shop": {"classes"}, "other": set(), "classes": set()}
    in_one_set = synth(lambda stack, cluster: Manifests(stack, "m", cluster=cluster, objects=[user, default]))
    address = f"kubectl_manifest.cluster__{user['kind']}__{user['metadata']['name']}"
    assert f"kubectl_manifest.cluster__{kind}__a" in awaited(in_one_set, address)


@pytest.mark.parametrize("way", ["a resource", "a value", "the user's resource", "the user's local"])
def test_an_add_on_that_reads_another_is_never_put_before_it(tmp_path, way):
    ingress = samples.thing("networking.k8s.io/v1", "Ingress", "web", spec={"ingressClassName": "own"})

    def app(stack, cluster):
        shop = release(stack, cluster, tmp_path, "shop", ingress)
        options = {
            "a resource": lambda: {"depends_on": [shop.resources["release"]]},
            "a value": lambda: {"values": {"a": shop.resources["release"].name}},
            "the user's resource": lambda: {"values": {"a": DataResource(stack, "a", depends_on=[shop]).id}},
            "the user's local": lambda: {
                "values": {"a": TerraformLocal(stack, "a", shop.resources["release"].id).as_string}
            },
        }[way]()
        release(
            stack, cluster, tmp_path, "classes", samples.thing("networking.k8s.io/v1", "IngressClass", "own"), **options
        )

    assert order_in(app)["shop"] == set()


def test_a_circle_is_named():
    def by_a_crd(stack, cluster):
        objects = Manifests(stack, "objects", cluster=cluster, objects=[WIDGET])
        between = Addon(stack, "between", cluster=cluster, depends_on=[objects])
        Manifests(stack, "crds", cluster=cluster, objects=[charts.crd("Widget")], depends_on=[between])

    def by_a_group(stack, cluster):
        first = Addon(stack, "first", cluster=cluster, depends_on=[group := Construct(stack, "group")])
        Addon(group, "second", cluster=cluster, depends_on=[first])

    steps = (
        "crds waits for between by its depends_on; between .*; objects waits for crds for the CRD of example.com/Widget"
    )
    with pytest.raises(ConfigError, match=f"^test/crds: these add-ons wait for each other in a circle: {steps}"):
        synth(by_a_crd)
    with pytest.raises(ConfigError, match="group/second waits for first by its depends_on; first waits for group/sec"):
        synth(by_a_group)
