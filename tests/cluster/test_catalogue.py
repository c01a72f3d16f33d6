"""The catalogue on stand-in charts, and its custom resources on the real CRDs."""

import pytest

from kube_addons import (
    CertManager,
    Cilium,
    DnsProvider,
    ExternalDns,
    ExternalSecrets,
    GatewayApi,
    KubePrometheusStack,
    MetricsServer,
    RemovalPolicy,
    Traefik,
)
from kube_addons.sandbox import SandboxError, rehearse

from ..support import samples
from ..support.catalogue import ISSUERS, STORES, declared, stand_ins, synth_example
from ..support.repeats import repeat


def test_the_real_crds_take_every_custom_resource(rig):
    for url, content in stand_ins().items():
        rig.mirror.add(url, content)
    for path in ("cert-manager-v1.21.1/crds", "external-secrets-2.9.0/crds.yaml"):
        rig.kubectl("create", "-f", samples.shared(f"upstream/charts/{path}"))
    rig.await_crds()
    objects = [item for name in ("cert-manager", "external-secrets", "traefik") for item in declared(name)[1]]
    objects.sort(key=lambda item: item["kind"] != "Namespace")
    rig.kubectl("create", "--validate=strict", "-f", rig.file(samples.dump(objects)))
    assert len(rig.items("clusterissuers,clustersecretstores,certificates")) == 10
    objects[-1]["metadata"]["name"], objects[-1]["spec"]["hostname"] = "other", "a field that the schema lacks"
    with pytest.raises(SandboxError, match="unknown field"):
        rig.kubectl("create", "--validate=strict", "-f", rig.file(objects[-1]))


def test_each_add_on_deploys_beside_an_api_that_never_answers(rig):
    for url, content in stand_ins().items():
        rig.mirror.add(url, content)

    def app(stack, cluster):
        network = Cilium(stack, "network", cluster=cluster)
        after = {"cluster": cluster, "depends_on": [network]}
        certificates = CertManager(stack, "certificates", issuers=ISSUERS[:1], **after)
        Traefik(stack, "ingress", cluster=cluster, depends_on=[GatewayApi(stack, "gateways", **after), certificates])
        KubePrometheusStack(stack, "monitoring", grafana_password="password", **after)
        metrics = MetricsServer(stack, "metrics", **after)
        options = {"cluster": cluster, "depends_on": [metrics], "removal": RemovalPolicy.DESTROY}
        ExternalDns(stack, "dns", provider=DnsProvider.cloudflare(api_token="token"), **options)
        ExternalSecrets(stack, "secrets", stores=STORES[:1], **options)

    rig.deploy(app)
    assert (rig.names("clustersecretstores,clusterissuers"), len(rig.sandbox.run("helm", "list", "-Aq").split())) == (
        ["aws", "own"],
        7,
    )
    assert rig.secret("external-dns-provider", "external-dns") == {"token": "token"}
    # Both namespaces go while the APIService is still there.
    rig.workspace.destroy()
    assert [name for name in rig.names("namespaces,crds") if "external" in name] == []


@repeat
@pytest.mark.usefixtures("on_shared_control_plane")
def test_the_platform_example_holds_with_a_line_for_each_add_on(tmp_path, toolchain):
    assert sorted(synth_example("platform.py", tmp_path, toolchain)) == ["dev", "prod"]
    variables = {"grafana_password": "password"}
    (stack,) = rehearse(tmp_path / "out/stacks/prod", variables=variables).stacks
    assert stack.problems == []
    assert [addon.type for addon in stack.addons if set(addon.steps.values()) == {"ok"}] == [
        *("CertManager", "Flux", "GatewayApi", "Traefik", "KubePrometheusStack", "Cilium")
    ]
