"""What a user's own add-on gets from its base, and what `depends_on` takes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from cdktf import App, DataResource, TerraformHclModule, TerraformStack, TerraformVariable
from constructs import Construct

from kube_addons import (
    Addon,
    CertManager,
    ChartAddon,
    Cluster,
    ConfigError,
    Flux,
    HelmChart,
    HelmOptions,
    HelmRelease,
    Manifests,
    ManifestSource,
    checked,
)
from kube_addons._terraform.naming import terraform_name

from ..support import charts, samples
from ..support.apps import awaited, listing, manifests, synth, variable
from ..support.everything import blocks

CHART = HelmChart.repository(charts.REPOSITORY, "shop")
RELEASE = "helm_release.cluster__Release__shop__shop"


class Shop(Addon):
    def __init__(self, scope, id, **options):
        super().__init__(scope, id, **options)
        DataResource(self, "bucket").override_logical_id(f"{id}-bucket")
        self.add_release(chart=CHART, version="1.0.0", namespace=id, values={"a": "${b}"})
        self.add_objects([samples.config_map(id)])


def empty(scope, id, cluster, **options):
    return Manifests(scope, id, cluster=cluster, source=ManifestSource.objects([]), **options)


def awaited_by(build, path):
    return awaited(synth(build), f"local.{terraform_name(path.split('/'))}_ready")


def test_it_gets_order_escaping_a_locked_chart_and_a_name_for_rehearsals():
    configuration = synth(lambda stack, cluster: Shop(stack, "shop", cluster=cluster))
    release = blocks(configuration)[RELEASE]
    assert re.fullmatch(r"assets/kube-addons-chart-\w+/chart/shop-1.0.0.tgz", release["chart"])
    assert release["values"] == ['a: "${"$"}{b}"\n']
    inventory = "kubectl_manifest.cluster__Release__shop__shop___inventory"
    assert inventory in awaited(configuration, RELEASE)
    assert {"terraform_data.cluster___gate", "kubectl_manifest.cluster__Namespace__shop"} < awaited(
        configuration, inventory
    )
    assert RELEASE in awaited(configuration, "kubectl_manifest.cluster__ConfigMap__shop")
    assert listing(configuration, "shop")["type"] == "Shop"


def test_a_disabled_one_keeps_its_providers_and_the_users_own_resources():
    configuration = synth(lambda stack, cluster: Shop(stack, "shop", cluster=cluster, enabled=False))
    assert [name for name in blocks(configuration) if "shop" in name] == ["terraform_data.shop-bucket"]
    assert {"helm", "kubectl"} <= configuration["provider"].keys()
    assert [name for name in configuration["locals"] if name.startswith("shop")] == ["shop_ready"]


def test_depends_on_waits_for_all_that_a_construct_holds_at_synth():
    def app(stack, cluster):
        group = Construct(stack, "group")
        empty(stack, "last", cluster, depends_on=[group])
        Shop(Construct(group, "inner"), "shop", cluster=cluster)
        TerraformHclModule(group, "module", source="acme/a/b").override_logical_id("network")
        TerraformVariable(group, "unused")

    assert {RELEASE, "terraform_data.shop-bucket", "module.network"} < awaited_by(app, "last")


def test_what_is_nested_in_an_add_on_can_wait_for_it():
    def app(stack, cluster):
        shop = Shop(stack, "shop", cluster=cluster)
        for id in "ab":
            manifests([samples.config_map(id)], id, depends_on=[shop])(shop, cluster)
        empty(stack, "last", cluster, depends_on=[shop])

    nested = {f"kubectl_manifest.cluster__ConfigMap__{id}" for id in "ab"}
    assert {RELEASE, *nested} & awaited_by(app, "shop/a") == {RELEASE, "kubectl_manifest.cluster__ConfigMap__a"}
    assert nested < awaited_by(app, "last")


def test_what_is_nested_in_manifests_can_wait_for_what_names_those():
    def app(stack, cluster):
        first = manifests([samples.config_map("a")], "first")(stack, cluster)
        DataResource(first, "smoke-test", depends_on=[empty(stack, "last", cluster, depends_on=[first])])

    assert awaited_by(app, "last") == {"kubectl_manifest.cluster__ConfigMap__a"}


def test_depends_on_refuses_what_holds_the_add_on_or_lies_in_another_stack():
    app = App()
    stack, other = TerraformStack(app, "here"), TerraformStack(app, "there")
    cluster, group = Cluster.from_kubeconfig(stack, "cluster"), Construct(stack, "group")
    cases = {
        "holds here/group, which this is a part of": group,
        "holds here, which": stack,
        "holds the app, which": app,
        "there is in another stack": other,
        "there/group is in another stack": Construct(other, "group"),
    }
    for index, (message, item) in enumerate(cases.items()):
        with pytest.raises(ConfigError, match=message):
            empty(group, str(index), cluster, depends_on=[item])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"version": None}, "version is missing"),
        ({"version": "1.x"}, "use an exact version"),
        ({"chart": "shop"}, "chart is of type str; pass a HelmChart"),
        ({"namespace": "Shop"}, "namespace is 'Shop'"),
        ({"chart": HelmChart.oci("oci://example.com/My_Chart")}, "pass release_name"),
        ({"pod_security": "strict"}, "use one of restricted, baseline, privileged"),
        ({"pod_security": "baseline", "create_namespace": False}, "pod_security has no effect"),
        ({"pod_security": "baseline", "namespace": "kube-system"}, "does not make the namespace kube-system"),
        ({"crd_switch": "crds.enabled=true"}, "use a dotted value"),
        ({"crd_switch": True}, "crd_switch is of type bool"),
        ({"chart": HelmChart.repository("oci://example.com/charts", "shop")}, "use HelmChart.oci"),
        ({"objects": samples.config_map("a")}, "is of type dict"),
        ({"objects": [{"kind": "Widget"}]}, "has no apiVersion"),
        ({"helm": HelmOptions(kube_version="latest")}, "helm.kube_version is 'latest'"),
        ({"take_over": "yes"}, "take_over is 'yes'"),
        ({"take_over": True, "helm": HelmOptions(atomic=True)}, "would delete what take_over has adopted"),
    ],
)
def test_a_wrong_option_of_a_release_is_refused(options, message):
    with pytest.raises(ConfigError, match=f"^test/shop: .*{message}"):
        synth(charts.Chart().app(**options))


def test_two_levels_for_one_namespace_are_refused():
    def app(stack, cluster):
        charts.Chart().app("a", pod_security="restricted")(stack, cluster)
        charts.Chart().app("b", pod_security="baseline", release_name="b")(stack, cluster)

    with pytest.raises(ConfigError, match="test/b: test/a makes the namespace shop restricted, not baseline"):
        synth(app)


@pytest.mark.parametrize("kind", [Manifests, HelmRelease, Flux, CertManager])
def test_any_add_on_takes_further_objects_which_wait_for_all_before_them(kind):
    options = {
        Manifests: {"source": ManifestSource.objects([samples.namespace("shop")])},
        HelmRelease: {"chart": CHART, "version": "1.0.0", "namespace": "shop"},
    }

    def app(stack, cluster):
        addon = kind(stack, "it", cluster=cluster, **options.get(kind, {}))
        for name in ("first", "second"):
            addon.add_objects([samples.config_map(name)])

    configuration = synth(app)
    first, second = (f"kubectl_manifest.cluster__ConfigMap__{name}" for name in ("first", "second"))
    assert awaited(configuration, second) >= listing(configuration, "it")["resources"].keys() - {second}
    assert second not in awaited(configuration, first)


def test_a_second_release_in_one_add_on_is_refused():
    def app(stack, cluster):
        Shop(stack, "it", cluster=cluster).add_release(chart=CHART, version="1.0.0", namespace="other")

    with pytest.raises(ConfigError, match="test/it: an add-on has one release at most; make a second one"):
        synth(app)


def test_an_option_that_a_chart_add_on_has_no_place_for_is_refused():
    class Bare(ChartAddon):
        CHART, VERSION, NAMESPACE = CHART, "1.0.0", "shop"

    with pytest.raises(ConfigError, match="test/it: Bare has no registry; use values"):
        synth(lambda stack, cluster: Bare(stack, "it", cluster=cluster, registry="example.com").install({}))


@dataclass
class Pool:
    size: Literal["small", "large"]


@pytest.mark.parametrize(
    ("annotation", "good", "bad", "message"),
    [
        (int | None, None, True, "it is True"),
        (Literal["auto"] | str, "other", "", "one of auto"),
        (Literal[1, 2], 2, 3, "one of 1, 2"),
        (list[float], [1, 1.5], ["1"], r"it\[0\] is of type str"),
        (Annotated[bool, "a note"], True, 1, "True or False"),
        (str | int, 1, 1.5, "it is of type float"),
        (Annotated[str, r"\d+", "digits"], "12", "1a", "use digits"),
        (Annotated[str, float, "a number"], "1e3", "one", "use a number"),
        (Sequence[Pool], [Pool("small")], [Pool("small"), Pool("huge")], r"it\[1\].size is 'huge'"),
        (Mapping[str, bool], {"a": True}, {"a": "yes"}, r"it\['a'\] is 'yes'"),
    ],
)
def test_check_reads_an_annotation(annotation, good, bad, message):
    def app(stack, cluster):
        addon = Addon(stack, "a", cluster=cluster)
        addon.check("it", good, annotation)
        addon.check("it", variable(stack, "any"), Annotated[str, float, "a number"])
        addon.check("it", bad, annotation)

    with pytest.raises(ConfigError, match=f"^test/a: .*{message}"):
        synth(app)


def test_checked_holds_each_argument_to_its_annotation():
    class Own(Addon):
        @checked
        def __init__(self, scope, id, *names: str, pool: Pool | None = None, **options):
            super().__init__(scope, id, **options)

    synth(lambda stack, cluster: Own(stack, "a", "b", "c", cluster=cluster, pool=Pool("small")))
    with pytest.raises(ConfigError, match=r"^test/a: pool.size is 'huge'"):
        synth(lambda stack, cluster: Own(stack, "a", cluster=cluster, pool=Pool("huge")))
    with pytest.raises(TypeError, match="'clustr'"):
        synth(lambda stack, cluster: Own(stack, "a", clustr=cluster))
