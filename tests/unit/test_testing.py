"""`kube_addons.testing`."""

import re

import pytest
from cdktf import TerraformHclModule

import kube_addons
from kube_addons import ArgoCd, Cluster, GitHubRepository, HelmChart, HelmRelease, Manifests, WriteOnly
from kube_addons.testing import ABSENT, Items

from ..support import charts, samples
from ..support.apps import variable
from ..support.catalogue import template_of

CHART = HelmChart.repository(charts.REPOSITORY, "shop")
OBJECTS = Items(
    [
        samples.config_map("web", "shop"),
        samples.workload("api", replicas=1),
        samples.workload("web", "shop", replicas=1),
    ]
)


def test_objects_and_releases_are_plain_data_with_readable_placeholders():
    def app(stack, cluster):
        arn = TerraformHclModule(stack, "role", source="acme/role/aws").get_string("arn")
        secret = WriteOnly.variable(stack, "password")
        login = samples.thing("v1", "Secret", "login", data={"a": "Yg=="}, stringData={"password": secret})
        values = ["a: {b: 1, c: 2}", {"a": {"c": f"as {arn}", "secret": secret}}]
        HelmRelease(
            stack,
            "shop",
            cluster=cluster,
            chart=CHART,
            version="1.0.0",
            namespace="shop",
            values=values,
            objects=[login],
        )
        far = Cluster.from_kubeconfig(stack, "far")
        Manifests(
            stack, "m", cluster=far, objects=[samples.config_map("a", x=variable(stack, "x"), text="${as typed}")]
        )
        Manifests(stack, "off", cluster=far, objects=[samples.config_map("b")], enabled=False)

    template = template_of(app)
    assert template.releases == [
        {
            "name": "shop",
            "namespace": "shop",
            "chart": f"{charts.REPOSITORY}/shop",
            "version": "1.0.0",
            "values": {"a": {"b": 1, "c": "as ${module.role.arn}", "secret": "${var.password}"}},
        }
    ]
    assert template.objects.find(kind="Secret")["stringData"] == {"a": "b", "password": "${var.password}"}
    assert (
        template.of("far").objects
        == template.of("m").objects
        == [samples.config_map("a", x="${var.x}", text="${as typed}")]
    )
    with pytest.raises(AssertionError, match=r"test/off holds no enabled add-on\. The stack has: shop, m\."):
        template.of("off")


def test_what_goes_to_git_is_there_whole():
    def app(stack, cluster):
        repository, committed = GitHubRepository(owner="a", name="b"), [samples.config_map("committed", "a", b="c")]
        argo = ArgoCd(stack, "argo", cluster=cluster, repository=repository, objects=committed)
        Manifests(stack, "m", cluster=cluster, objects=[samples.workload("web", replicas=3)], managed_by=argo)

    template = template_of(app)
    template.objects.find(kind="ConfigMap", data={"b": "c"})
    template.objects.find(kind="Deployment", spec={"replicas": 3})
    template.of("m").objects.find(kind="Application", metadata={"name": "addon-m"})


@pytest.mark.parametrize(
    ("pattern", "count"),
    [
        ({}, 3),
        ({"kind": "Deployment"}, 2),
        ({"metadata": {"namespace": ABSENT}}, 1),
        ({"metadata": {"name": re.compile("^w")}}, 2),
        ({"spec": {"replicas": lambda count: count > 0}}, 2),
        ({"spec": {"replicas": True}}, 0),
        ({"spec": {"template": {"spec": {"containers": [{"name": "main"}]}}}}, 2),
        ({"spec": {"template": {"spec": {"containers": [{"name": "main"}, {"name": "side"}]}}}}, 0),
        ({"spec": {"template": {"spec": {"containers": []}}}}, 0),
        ({"spec": {"strategy": {"type": ABSENT}}}, 3),
        ({"data": {}}, 1),
        ({"spec": {}}, 0),
    ],
)
def test_a_pattern_matches_a_part(pattern, count):
    assert len(OBJECTS.where(pattern)) == count


def test_a_failure_shows_the_nearest_object_and_the_field_that_differs():
    pod = {"spec": {"containers": [{"image": "example.com/app:2"}]}}
    with pytest.raises(AssertionError) as error:
        OBJECTS.find(kind="Deployment", metadata={"name": "web"}, spec={"template": pod, "paused": True})
    assert str(error.value).splitlines()[:5] == [
        "Nothing matches. The nearest is Deployment shop/web, where",
        "  spec.template.spec.containers[0].image is 'example.com/app:1', not 'example.com/app:2'",
        "  spec.paused is absent, not True",
        "",
        "apiVersion: apps/v1",
    ]
    with pytest.raises(AssertionError, match=r"2 items match .*: Deployment api, Deployment shop/web"):
        OBJECTS.find(kind="Deployment")


def test_the_objects_have_those_of_the_charts_which_render_gives_alone(tmp_path):
    charts.write(tmp_path, "shop", {"crds/a.yaml": charts.crd("Widget"), "templates/a.yaml": samples.workload("web")})
    template = template_of(charts.Chart().app(chart=kube_addons.HelmChart.local(tmp_path)))
    assert sorted(item["kind"] for item in template.objects) == ["CustomResourceDefinition", "Deployment", "Namespace"]
    assert [item["metadata"] for item in template.render()] == [{"name": "web", "namespace": "shop"}]
