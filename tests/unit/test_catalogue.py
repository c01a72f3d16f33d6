"""The catalogue's options, and what its add-ons ask of each other."""

import re

import pytest
import yaml
from constructs import Construct

import kube_addons
from kube_addons import (
    Addon,
    Calico,
    CertManager,
    Cilium,
    CloudIdentity,
    Cluster,
    ClusterIssuer,
    ConfigError,
    DnsProvider,
    ExternalDns,
    ExternalSecrets,
    Gateway,
    GatewayApi,
    HelmChart,
    KubePrometheusStack,
    MetricsServer,
    Resources,
    SecretStore,
    Traefik,
)

from ..support import samples
from ..support.apps import PROJECT, listing, objects_of, release_of, synth, variable, warnings_of
from ..support.catalogue import CASES, CHART_ADDONS, GATEWAY, declared
from ..support.pins import assert_pinned

ROUTE53 = DnsProvider.route53()


def one(kind, **options):
    return lambda stack, cluster: kind(stack, "it", cluster=cluster, **options)


def test_values_and_objects_are_as_pinned():
    every = {name: dict(zip(("values", "objects"), declared(name), strict=True)) for name in CASES}
    assert_pinned("catalogue.yaml", yaml.safe_dump(every).splitlines())


def test_the_docs_give_the_versions_namespaces_and_levels_of_the_code():
    page = (PROJECT / "docs/catalogue.md").read_text()
    rows = re.findall(r"(?m)^\| \[`(\w+)`\]\(#\w+\) \| `([^`]+)` \| ?([^|]*?) \| ?([^|]*?) \|", page)
    in_code = [(kind.__name__, kind.VERSION, f"`{kind.NAMESPACE}`", kind.POD_SECURITY) for kind in CHART_ADDONS]
    assert sorted(rows) == sorted([*in_code, ("GatewayApi", GatewayApi.VERSION, "", "")])
    assert [kind for kind in CHART_ADDONS if f"`{kind.CHART.location}`" not in page] == []
    exported = [getattr(kube_addons, name) for name in kube_addons.__all__]
    in_catalogue = {kind for kind in exported if ".catalogue." in kind.__module__ and issubclass(kind, Addon)}
    assert in_catalogue == {*CHART_ADDONS, GatewayApi}


def test_the_users_values_win_and_the_crd_switch_wins_over_those():
    layers = release_of(synth(one(CertManager, values=[{"a": 1}, "b: 2"])))["values"]
    assert list(map(yaml.safe_load, layers)) == [{}, {"a": 1}, {"b": 2}, {"crds": {"enabled": False}}]


def test_another_chart_keeps_the_release_and_a_namespace_of_the_users_gets_no_label():
    configuration = synth(one(Traefik, chart=HelmChart.local(samples.CHART), namespace="edge", create_namespace=False))
    release = release_of(configuration)
    assert (release["name"], release["namespace"], release["version"]) == ("traefik", "edge", "v0.0.0")
    assert objects_of(configuration, "it") == {}


def test_each_cluster_has_its_own_owner_id_whatever_the_add_on_is_called():
    def app(stack, cluster):
        ExternalDns(stack, "a", cluster=cluster, provider=ROUTE53)
        ExternalDns(Construct(stack, "group"), "a", cluster=Cluster.from_kubeconfig(stack, "east"), provider=ROUTE53)

    releases = [item for name in ("dev", "prod") for item in synth(app, name=name)["resource"]["helm_release"].values()]
    owners = [yaml.safe_load(release["values"][0])["txtOwnerId"] for release in releases]
    assert owners == ["dev.cluster", "dev.east", "prod.cluster", "prod.east"]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (
            MetricsServer,
            {"replica": 2},
            "an option's name is 'replica'; use one of replicas, .*did you mean 'replicas'",
        ),
        (MetricsServer, {"node_selectors": {}}, "did you mean 'node_selector'"),
        (MetricsServer, {"replicas": "2"}, "replicas is '2'; use a whole number"),
        (MetricsServer, {"version": "^3"}, "use an exact version"),
        (MetricsServer, {"registry": "https://example.com"}, "with no scheme"),
        (MetricsServer, {"resources": Resources(cpu_request="2", cpu_limit="1")}, "above the limit"),
        (MetricsServer, {"tolerations": [{"key": "a"}]}, r"tolerations\[0\] is of type dict"),
        (CertManager, {"issuers": ClusterIssuer.self_signed("a")}, "use a list"),
        (CertManager, {"issuers": [ClusterIssuer.self_signed("A b")]}, r"issuers\[0\].name is 'A b'"),
        (CertManager, {"issuers": [ClusterIssuer.self_signed("a")] * 2}, "ClusterIssuer/a is already defined"),
        (CertManager, {"issuers": [ClusterIssuer.acme("a")]}, "give a one of ingress_class, gateway and dns01"),
        (CertManager, {"issuers": [ClusterIssuer.acme("a", gateway="b")]}, "use 'namespace/name'"),
        (CertManager, {"identity": CloudIdentity.eks("dns")}, "identity.role_arn is 'dns'; use an ARN"),
        (CertManager, {"identity": "arn:aws:iam::123456789012:role/a"}, "pass a CloudIdentity"),
        (ExternalDns, {"provider": "aws"}, "provider is of type str; pass a DnsProvider"),
        (ExternalDns, {"provider": ROUTE53, "domains": "example.com"}, "domains is of type str; use a list"),
        (ExternalDns, {"provider": ROUTE53, "policy": "upsert"}, "use one of create-only, upsert-only, sync"),
        (ExternalDns, {"provider": DnsProvider.cloudflare(api_token=b"x")}, "api_token is of type bytes; pass a str"),
        (ExternalSecrets, {"stores": [SecretStore.aws("a", region="Ireland")]}, "use a region"),
        (GatewayApi, {"channel": "stable"}, "use one of standard, experimental"),
        (Traefik, {"service_type": "loadbalancer"}, "did you mean 'LoadBalancer'"),
        (Traefik, {"service_annotations": {"a": True}}, r"service_annotations\['a'\] is of type bool"),
        (KubePrometheusStack, {"retention": 30}, "use a duration such as '30d'"),
        (KubePrometheusStack, {"storage_class": "fast"}, "has no effect without storage"),
        (Cilium, {"pod_cidrs": ["10.0.0.1/8"]}, "use a network's own CIDR"),
        (Cilium, {"pod_cidrs": ["10.0.0.0/8"], "ipam": "eni"}, "has no effect with ipam='eni'"),
        (Cilium, {"kube_proxy_replacement": True}, "needs api_server_host"),
        (Cilium, {"api_server_host": "https://api.example.com"}, "with no scheme or port"),
    ],
)
def test_a_wrong_option_is_refused_with_the_add_ons_path(kind, options, message):
    with pytest.raises(ConfigError, match=f"^test/it: .*{message}"):
        synth(one(kind, **options))


@pytest.mark.parametrize(
    ("first", "second"),
    [(Calico, Cilium), (Cilium, Calico), *((kind, kind) for kind in (*CHART_ADDONS, GatewayApi))],
)
def test_two_that_cannot_share_a_cluster_are_refused(first, second):
    def app(stack, cluster):
        for id, kind in (("a", first), ("b", second)):
            kind(stack, id, cluster=cluster, **({"provider": ROUTE53} if kind is ExternalDns else {}))

    with pytest.raises(ConfigError, match=r"^test/b: .* already belongs to test/a"):
        synth(app)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Traefik, {"gateway": Gateway()}),
        (CertManager, {"gateway_api": True}),
        (CertManager, {"issuers": [ClusterIssuer.acme("a", gateway="b/c")]}),
        (ExternalDns, {"provider": ROUTE53, "sources": ["gateway-httproute"]}),
    ],
)
def test_an_option_that_needs_the_gateway_api_asks_for_it_to_come_first(kind, options):
    def app(depends_on, *, elsewhere=False):
        def build(stack, cluster):
            place = Cluster.from_kubeconfig(stack, "other") if elsewhere else cluster
            api = GatewayApi(Construct(stack, "base"), "api", cluster=place, enabled=False)
            kind(stack, "it", cluster=cluster, depends_on=depends_on(api, cluster), **options)

        return build

    with pytest.raises(ConfigError, match="needs GatewayApi first; add test/base/api to depends_on"):
        synth(app(lambda api, cluster: []))
    with pytest.raises(ConfigError, match="needs GatewayApi first; add a GatewayApi to the cluster"):
        synth(app(lambda api, cluster: [api], elsewhere=True))
    # By way of another add-on, which names the construct around it.
    between = app(lambda api, cluster: [Addon(cluster, "between", cluster=cluster, depends_on=[api.node.scope])])
    assert "release" in listing(synth(between), "it")["resources"].values()


@pytest.mark.parametrize(
    ("kind", "both", "second"),
    [(ExternalDns, {"provider": ROUTE53}, {"owner_id": "b"}), (Traefik, {"gateway": Gateway()}, {"gateway": None})],
)
def test_a_second_of_its_kind_needs_what_sets_it_apart(kind, both, second):
    def app(**more):
        def build(stack, cluster):
            options = {"cluster": cluster, "depends_on": [GatewayApi(stack, "api", cluster=cluster)], **both}
            kind(stack, "a", **options)
            kind(stack, "b", release_name="b", **options | more)

        return build

    with pytest.raises(ConfigError, match=r"^test/b: .* already belongs to test/a"):
        synth(app())
    assert len(synth(app(**second))["resource"]["helm_release"]) == 2


def test_a_gateways_certificate_needs_cert_manager_first():
    def app(stack, cluster):
        api = GatewayApi(stack, "api", cluster=cluster)
        Traefik(stack, "it", cluster=cluster, gateway=GATEWAY, depends_on=[api])

    with pytest.raises(ConfigError, match=r"gateway\.cluster_issuer needs CertManager first"):
        synth(app)


@pytest.mark.parametrize("network", [Calico, Cilium])
def test_a_network_warns_of_each_add_on_that_is_not_ordered_against_it(network):
    def app(stack, cluster):
        Addon(stack, "early", cluster=cluster)
        plugin = network(stack, "network", cluster=cluster, depends_on=[Addon(stack, "before", cluster=cluster)])
        Addon(stack, "later", cluster=cluster, depends_on=[Addon(stack, "after", cluster=cluster, depends_on=[plugin])])
        Addon(stack, "late", cluster=cluster)
        Addon(stack, "disabled", cluster=cluster, enabled=False)
        Addon(stack, "elsewhere", cluster=Cluster.from_kubeconfig(stack, "other"))

    assert warnings_of(app) == [
        "No Pod starts before network has given the cluster a network, yet nothing makes early, late wait for it. "
        "Add network to the depends_on of each."
    ]


def test_a_plain_secret_is_warned_of_and_a_variable_is_not():
    def app(stack, cluster):
        KubePrometheusStack(stack, "a", cluster=cluster, grafana_password="plain")
        ExternalDns(stack, "b", cluster=cluster, provider=DnsProvider.cloudflare(api_token=variable(stack, "token")))

    assert warnings_of(app) == [
        "The stringData of core/Secret/monitoring/grafana-admin is plain text, so it is in cdk.tf.json."
    ]
