"""Each add-on of the catalogue, by what its real chart renders."""

import re
from functools import cache

import pytest

from kube_addons import ArgoCd, CertManager, Cilium, CloudIdentity, GatewayApi, GitHubRepository, HelmChart, Traefik
from kube_addons._objects.charts.files import files_of_archive

from ..support import made_up
from ..support.catalogue import CASES, CHART_ADDONS, COMMON, EKS, archive_url, case, real_archive, template_of
from ..support.marks import extra

FIRST_CASES = {
    kind: next(name for name, (of, given) in CASES.items() if of is kind and "resources" in given)
    for kind in CHART_ADDONS
}
OWN_ROLE = CloudIdentity.pod_identity(EKS.role_arn)


@pytest.fixture(scope="module")
def render():
    @cache
    def of(name, **changes):
        return case(name, real=True, **changes).render()

    return of


def pods_in(objects):
    """Prometheus and Alertmanager have the fields of a Pod in their own spec."""
    templates = [
        item["spec"]["template"] for item in objects if item["kind"] in ("DaemonSet", "Deployment", "StatefulSet")
    ]
    operated = [item["spec"] for item in objects if item["kind"] in ("Prometheus", "Alertmanager")]
    return [
        *templates,
        *({"metadata": spec.get("podMetadata", {}), "spec": spec | {"containers": [spec]}} for spec in operated),
    ]


def args_of(objects, **workload):
    return objects.find(kind="Deployment", **workload)["spec"]["template"]["spec"]["containers"][0]["args"]


def keys_in(values):
    for key, value in values.items():
        yield key
        yield from keys_in(value) if isinstance(value, dict) and key not in USERS_OWN_KEYS else ()


USERS_OWN_KEYS = (
    "annotations",
    "defaultTags",
    "extraArgs",
    "extraVolumeTags",
    "nodeSelector",
    "podAnnotations",
    "podLabels",
    "resources",
    "rollingUpdate",
    "secretsNamespaceAnnotations",
)


@pytest.mark.parametrize("name", CASES)
def test_the_chart_takes_the_values_and_knows_each_key(name, render):
    assert pods_in(render(name))
    files = files_of_archive(real_archive(CASES[name][0]).read_bytes())
    files |= {
        f"{path}/{inner}": text
        for path in files
        if path.endswith(".tgz")
        for inner, text in files_of_archive(files[path]).items()
    }
    known = b"".join(text for path, text in files.items() if path.endswith(("values.yaml", "Chart.yaml"))).decode()
    assert [key for key in keys_in(case(name).releases.find()["values"]) if key not in known] == []


@pytest.mark.parametrize("name", FIRST_CASES.values())
def test_the_options_of_every_add_on_reach_its_pods(name, render):
    pods = [pod["spec"] for pod in pods_in(render(name))]
    containers = [item for pod in pods for item in (*pod["containers"], *(pod.get("initContainers") or ()))]
    assert [item["image"] for item in containers if not item["image"].startswith(f"{COMMON['registry']}/")] == []
    assert any(item.get("resources", {}).get("limits", {}).get("memory") == "1Gi" for item in containers)
    accounts = {item["metadata"]["name"]: item for item in render(name).where(kind="ServiceAccount")}
    for pod in pods:
        secrets = pod.get("imagePullSecrets") or accounts[pod["serviceAccountName"]].get("imagePullSecrets")
        assert secrets == [{"name": "pull"}]
    for workload in render(name).where(kind="Deployment"):
        pod = workload["spec"]["template"]["spec"]
        assert pod["nodeSelector"]["example.com/pool"] == "system"
        assert {"key": "system", "operator": "Exists", "effect": "NoSchedule"} in pod["tolerations"]


@extra
@pytest.mark.parametrize("name", FIRST_CASES.values())
def test_an_identity_reaches_the_account_that_a_pod_runs_as(name, render):
    given = {"node_role": "nodes"} if name == "karpenter" else {}
    by_irsa, by_association = (render(name, identity=identity, **given) for identity in (EKS, OWN_ROLE))
    annotated = by_irsa.find(
        kind="ServiceAccount", metadata={"annotations": {"eks.amazonaws.com/role-arn": EKS.role_arn}}
    )
    assert annotated["metadata"]["name"] in {pod["spec"].get("serviceAccountName") for pod in pods_in(by_irsa)}
    labelled = [pod for pod in pods_in(by_association) if "kube-addons/pod-identity" in str(pod["metadata"])]
    assert labelled
    for pod in labelled:
        by_association.find(kind="ServiceAccount", metadata={"name": pod["spec"]["serviceAccountName"]})
    # A selector cannot change.
    selectors = (
        [item["spec"]["selector"] for item in each.where(kind="Deployment")] for each in (by_irsa, by_association)
    )
    assert next(selectors) == next(selectors)


def test_each_traefik_serves_its_own_class_and_one_is_the_default():
    def app(stack, cluster):
        options = {"cluster": cluster, "chart": HelmChart.local(real_archive(Traefik))}
        Traefik(stack, "public", **options)
        Traefik(stack, "internal", release_name="internal", default_class=False, **options)

    objects = template_of(app).render()
    is_default = "ingressclass.kubernetes.io/is-default-class"
    classes = {
        item["metadata"]["name"]: item["metadata"]["annotations"][is_default]
        for item in objects.where(kind="IngressClass")
    }
    assert classes == {"traefik": "true", "internal-traefik": "false"}
    served = {
        name: [arg for arg in args_of(objects, metadata={"name": name}) if "ingressClass" in arg] for name in classes
    }
    assert served == {
        "traefik": ["--providers.kubernetesingress.ingressClass=traefik"],
        "internal-traefik": [
            f"--providers.kubernetes{kind}.ingressClass=internal-traefik" for kind in ("crd", "ingress")
        ],
    }


def test_cilium_gets_a_mask_that_fits_and_rolls_out_a_new_setting(render):
    wide, usual = render("cilium", pod_cidrs=("10.244.0.0/16", "fd00::/56")), render("cilium")
    for objects, mask in ((wide, "72"), (usual, "120")):
        objects.find(kind="ConfigMap", data={"cluster-pool-ipv6-mask-size": mask, "cluster-pool-ipv4-mask-size": "24"})
    checksums = [
        [
            next(text for key, text in pod["metadata"]["annotations"].items() if "checksum" in key)
            for pod in pods_in(objects)
        ]
        for objects in (wide, usual)
    ]
    assert [len(checksums[0]), checksums[0] != checksums[1]] == [3, True]


def test_prometheus_alertmanager_and_grafana_keep_their_data(render):
    objects = render("monitoring")
    for kind, size in (("Prometheus", "50Gi"), ("Alertmanager", "1Gi")):
        claim = {"storageClassName": "fast", "resources": {"requests": {"storage": size}}}
        objects.find(kind=kind, spec={"storage": {"volumeClaimTemplate": {"spec": claim}}})
    claim = objects.find(kind="PersistentVolumeClaim", metadata={"annotations": {"helm.sh/resource-policy": "keep"}})
    pod = {"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": claim["metadata"]["name"]}}]}}
    objects.find(kind="Deployment", spec={"template": pod, "strategy": {"rollingUpdate": {"maxSurge": 0}}})


def test_the_aws_add_ons_are_told_of_their_cluster(render):
    assert {"--cluster-name=prod", "--aws-region=eu-west-1", "--aws-vpc-id=vpc-0a"} < {
        *args_of(render("load-balancers"))
    }
    assert render("load-balancers").where(kind="IngressClass") == []
    assert {"--zone-id-filter=Z0123456789ABC", "--zone-id-filter=Z2"} < {*args_of(render("dns-role"))}
    for name, container in {
        "autoscaler": {
            "image": re.compile(":v1.34.0$"),
            "command": [re.compile("discovery=.*/prod$"), "--scale-down-enabled=false"],
        },
        "ebs": {"args": ["--k8s-tag-cluster-id=prod"], "env": [{"name": "AWS_REGION", "value": "eu-west-1"}]},
        "karpenter": {"env": [{"name": "CLUSTER_NAME", "value": "prod"}, {"name": "INTERRUPTION_QUEUE"}]},
    }.items():
        render(name).find(kind="Deployment", spec={"template": {"spec": {"containers": [container]}}})


def test_velero_has_no_hook_and_copies_files_where_it_takes_no_snapshots(render):
    assert render("velero").where(kind=re.compile("Job|DaemonSet|Secret|Location")) == []
    objects = render("velero-on-premises")
    assert "--default-volumes-to-fs-backup" in args_of(objects)
    for kind in ("Deployment", "DaemonSet"):
        objects.find(
            kind=kind, spec={"template": {"spec": {"volumes": [{"secret": {"secretName": "velero-credentials"}}]}}}
        )


def test_webhooks_and_apis_stay_up_while_a_node_is_drained(render):
    render("kyverno").find(kind="Deployment", metadata={"name": re.compile("admission")}, spec={"replicas": 3})
    render("kyverno").find(kind="ConfigMap", data={"webhooks": re.compile('"kube-system","ci"')})
    assert [item["spec"]["replicas"] for item in render("keda").where(kind="Deployment")] == [2] * 3
    budgets = {
        name: len(render(name).where(kind="PodDisruptionBudget")) for name in ("kyverno", "keda", "load-balancers")
    }
    assert budgets == {"kyverno": 1, "keda": 3, "load-balancers": 1}


def test_metallb_runs_its_router_only_for_bgp(render):
    routers = {"metadata": {"name": re.compile("frr-k8s$")}}
    assert [len(render(name).where(routers, kind="DaemonSet")) for name in ("metallb", "metallb-bgp")] == [0, 1]
    images = [item["image"] for pod in pods_in(render("metallb-bgp")) for item in pod["spec"]["containers"]]
    assert [image for image in images if not image.startswith(COMMON["registry"])] == []
    assert [pod["spec"]["imagePullSecrets"] for pod in pods_in(render("metallb-bgp"))] == [[{"name": "pull"}]] * 4


@pytest.mark.parametrize("name", [name for name, (kind, _) in CASES.items() if kind is not Cilium])
def test_argo_cd_would_run_the_chart_as_helm_does(name, monkeypatch):
    kind, options = CASES[name]
    usual, archive = made_up.content, real_archive(kind).read_bytes()
    monkeypatch.setattr(made_up, "content", lambda url: archive if url == archive_url(kind) else usual(url))

    def app(stack, cluster):
        for id, other in {"gateway-api": GatewayApi, "certificates": CertManager}.items():
            other(stack, id, cluster=cluster, enabled=False)
        argo = ArgoCd(stack, "argo", cluster=cluster, repository=GitHubRepository(owner="acme", name="gitops"))
        kind(stack, "it", cluster=cluster, managed_by=argo, **options)

    template_of(app).objects.find(kind="Application", spec={"source": {"chart": kind.CHART.name_at_synth()}})
