"""The catalogue on stand-in charts, and on the real ones."""

import base64
import json
import re
import shutil
import sys

import pytest

from kube_addons import (
    BackupSchedule,
    CertManager,
    Cilium,
    DnsProvider,
    ExecPlugin,
    ExternalDns,
    ExternalSecrets,
    GatewayApi,
    HelmChart,
    KubePrometheusStack,
    MetalLb,
    MetricsServer,
    RemovalPolicy,
    Traefik,
    Velero,
    WriteOnly,
)
from kube_addons.sandbox import SandboxError

from ..support import samples
from ..support.apps import PROJECT, set_variables
from ..support.aws import on_aws
from ..support.catalogue import (
    CASES,
    EKS,
    ISSUERS,
    ON_PREMISES,
    POOL,
    STORES,
    case,
    eks,
    real_archive,
    stand_ins,
    write_real_mirror,
)
from ..support.charts import CLAIM
from ..support.commands import kube_addons
from ..support.edits import failure
from ..support.marks import extra, slow


def test_each_add_on_deploys_in_order_with_no_depends_on_beside_an_api_that_never_answers(rig):
    for url, content in stand_ins().items():
        rig.mirror.add(url, content)
    set_variables(rig.workspace, token="a-marker")

    def app(stack, cluster):
        Velero(stack, "backups", cluster=cluster, location=ON_PREMISES, schedules=[BackupSchedule()])
        CertManager(stack, "certificates", cluster=cluster, issuers=ISSUERS[:1])
        GatewayApi(stack, "gateways", cluster=cluster)
        Traefik(stack, "ingress", cluster=cluster)
        KubePrometheusStack(stack, "monitoring", cluster=cluster, ephemeral=True, grafana_password="password")
        metrics = MetricsServer(stack, "metrics", cluster=cluster)
        options = {"cluster": cluster, "depends_on": [metrics], "removal": RemovalPolicy.DESTROY}
        provider = DnsProvider.cloudflare(api_token=WriteOnly.variable(stack, "token"))
        ExternalDns(stack, "dns", provider=provider, **options)
        ExternalSecrets(stack, "secrets", stores=STORES[:1], **options)
        MetalLb(stack, "balancers", cluster=cluster, address_pools=[POOL])
        Cilium(stack, "network", cluster=cluster, namespace_labels={"team": "platform"})

    made = re.findall(r"helm_release.cluster__Release__[-\w]+__([-\w]+): Creation complete", rig.deploy(app))
    assert (made[:2], len(made)) == (["cilium", "metallb"], 9)
    assert rig.names("clustersecretstores,clusterissuers") == ["aws", "own"]
    assert (rig.secret("external-dns-provider", "external-dns"), "a-marker" in rig.state()) == (
        {"token": "a-marker"},
        False,
    )
    # Both namespaces go while the APIService is still there.
    rig.workspace.destroy()
    assert [name for name in rig.names("namespaces,crds") if "external" in name] == []
    assert rig.get("namespace", "kube-system")["metadata"]["labels"]["team"] == "platform"
    left = rig.items("backupstoragelocations,schedules,ipaddresspools,l2advertisements")
    assert sorted(item["kind"] for item in left) == ["BackupStorageLocation", "IPAddressPool"]


@extra
def test_the_real_crds_take_every_custom_resource(rig):
    for name in ("cert-manager", "external-secrets", "karpenter", "metallb", "velero"):
        chart = real_archive(CASES[name][0])
        rendered = rig.sandbox.run(
            "helm",
            "template",
            chart,
            "--include-crds",
            "--set=crds.enabled=true",
            *["--set=settings.clusterName=a"] * (name == "karpenter"),
        )
        crds = [text for text in rendered.split("\n---") if "\nkind: CustomResourceDefinition" in text]
        rig.kubectl("create", "-f", rig.file("\n---".join(crds)))
    rig.await_crds()
    kinds = {"Namespace", *(crd["spec"]["names"]["kind"] for crd in rig.items("crds"))}
    for name in CASES:
        objects = [item for item in case(name, real=True).objects if item["kind"] in kinds]
        objects.sort(key=lambda item: item["kind"] != "Namespace")
        text = re.sub(r"\$\{.*?\}", "stand-in", samples.dump(objects))
        if objects:
            rig.kubectl("apply", "--server-side", "--force-conflicts", "--validate=strict", "-f", rig.file(text))
    assert len(rig.items("nodepools,ec2nodeclasses,schedules,bgppeers,clustersecretstores")) == 12
    (pool := case("karpenter", real=True).objects.where(kind="NodePool")[0])["spec"]["limit"] = (
        "a field that the schema lacks"
    )
    with pytest.raises(SandboxError, match="field not declared"):
        rig.kubectl("apply", "--server-side", "-f", rig.file(pool))


def as_eks(rig, stack, **options):
    token = {
        "apiVersion": ExecPlugin.api_version,
        "kind": "ExecCredential",
        "status": {"token": rig.cluster.system_api.token},
    }
    return eks(stack, exec=ExecPlugin(command=shutil.which("echo"), args=[json.dumps(token)]), **options)


def reached(rig, stack):
    """An EKS cluster of which nothing is looked up."""
    api = rig.cluster.system_api
    authority = base64.b64encode(api.ca_certificate.encode()).decode()
    return as_eks(rig, stack, endpoint=f"https://127.0.0.1:{api.port}", certificate_authority=authority)


EDITS = {
    "autoscaler": {"scale_down": True},
    "ebs": {"tags": {"team": "other"}},
    "karpenter-irsa": {"replicas": 1},
    "keda": {"replicas": 1},
    "kyverno": {"replicas": 1},
    "load-balancers": {"replicas": 3},
    "metallb-bgp": {"bgp_peers": []},
    "velero-on-premises": {"file_system_backups": False},
}


@extra
@pytest.mark.long
@pytest.mark.parametrize("name", EDITS)
def test_on_its_real_chart_it_comes_up_upgrades_and_goes(rig, name):
    kind, options = CASES[name]
    options = {key: value for key, value in options.items() if key not in ("node_selector", "tolerations")}
    options |= {"chart": HelmChart.local(real_archive(kind))} | ({"identity": EKS} if "identity" in options else {})
    lasting = {
        "karpenter-irsa": "nodepools,ec2nodeclasses",
        "load-balancers": "ingressclasses",
        "metallb-bgp": "ipaddresspools",
        "velero-on-premises": "backupstoragelocations",
    }.get(name, "crds")

    def app(**changes):
        return lambda stack, _: kind(stack, "it", cluster=reached(rig, stack), **options | changes)

    # The deploy waits for Karpenter's node class.
    rig.sandbox.play_statuses(rig.cluster)
    with on_aws(rig):
        rig.deploy(app())
        before = rig.uids(lasting)
        assert re.search(r"helm_release\S+: Modifications complete", rig.deploy(app(**EDITS[name])))
        rig.workspace.destroy()
    assert (rig.uids(lasting), rig.sandbox.run("helm", "list", "-Aq")) == (before, "")


@slow
@pytest.mark.long
def test_a_plan_stops_where_a_running_add_on_would_lose_its_settings(rig):
    def app(*, network=None, dns=None, storage="1024Mi"):
        def build(stack, cluster):
            for kind, options in {
                Cilium: {"pod_cidrs": ["10.244.0.0/16"], "operator_replicas": 1, **(network or {})},
                ExternalDns: {"provider": DnsProvider.route53(), **(dns or {})},
                KubePrometheusStack: {"storage": storage},
            }.items():
                kind(stack, kind.__name__, cluster=cluster, chart=HelmChart.local(real_archive(kind)), **options)

        return build

    rig.apply(app())
    # The operator, which does not run here, would make this claim.
    claim = samples.thing("v1", "PersistentVolumeClaim", "db", "monitoring", spec=CLAIM)
    claim["metadata"]["labels"] = {"app.kubernetes.io/name": "prometheus"}
    rig.apply_as("operator", claim)
    rig.load(app(network={"pod_cidrs": ["10.244.0.0/16", "10.245.0.0/16"]})).plan()

    network = {"pod_cidrs": ["10.245.0.0/16"], "values": {"image": {"tag": "v1.22.0"}}}
    message = failure(rig.load(app(network=network, dns={"owner_id": "new"}, storage="2Gi")).plan)
    assert 'cluster-pool-ipv4-cidr of Cilium from "10.244.0.0/16" to "10.245.0.0/16"' in message
    assert 'minor-version of Cilium from "20" to "22"' in message
    assert re.search(r'owner_id of ExternalDns from "test.cluster.[0-9a-f]{8}" to "new"', message)
    assert 'storage of KubePrometheusStack from "1Gi" to "2Gi"' in message


@extra
@pytest.mark.long
@pytest.mark.timeout(2400)
@pytest.mark.parametrize("name", ["eks.py", "gke.py", "autopilot", "aks.py", "on_premises.py"])
def test_the_example_rehearses_on_the_real_charts(name, tmp_path):
    (app := tmp_path / "app").mkdir()
    source = (PROJECT / "examples" / name.replace("autopilot", "gke.py")).read_text()
    (app / "main.py").write_text(source.replace("AUTOPILOT = False", f"AUTOPILOT = {name == 'autopilot'}"))
    (app / "cdktf.json").write_text(json.dumps({"language": "python", "app": f"{sys.executable} main.py"}))
    variables = ["--var=grafana_password=any", *["--var=backup_key=any"] * (name == "on_premises.py")]
    result = kube_addons(
        "rehearse", "--offline", "--mirror", write_real_mirror(tmp_path / "mirror"), *variables, cwd=app
    )
    assert result.returncode == 0, result.stdout + result.stderr
