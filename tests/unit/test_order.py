"""The order that the library gives to add-ons with no depends_on."""

import re

import pytest
from cdktf import DataResource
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
from ..support.apps import synth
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
    charts.write(tmp_path, "shop", {place: charts.when("crds", charts.crd("Widget"))})

    def app(stack, cluster):
        Manifests(stack, "objects", cluster=cluster, objects=[WIDGET])
        Manifests(stack, "other", cluster=cluster, objects=[samples.thing("example.com/v1", "Gadget", "a")])
        Manifests(stack, "elsewhere", cluster=Cluster.from_kubeconfig(stack, "far"), objects=[WIDGET])
        if place == "manifest":
            Manifests(stack, "crds", cluster=cluster, objects=[charts.crd("Widget")])
        else:
            HelmRelease(stack, "crds", cluster=cluster, chart=HelmChart.local(tmp_path), namespace="shop")

    assert order_in(app) == {"objects": {"crds"}, "other": set(), "elsewhere": set(), "crds": set()}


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
