import json

import pytest

from kube_addons import Calico, HelmChart, IpPool, RemovalPolicy
from kube_addons.sandbox import SandboxError

from ..support import samples
from ..support.rig import deletions

HOME = "tigera-operator"


def calico(**options):
    return lambda stack, cluster: Calico(stack, "calico", cluster=cluster, **options)


def received_values(rig):
    return json.loads(rig.get("configmap", "received-values", HOME)["data"]["values"])


def writes(rig):
    return [
        (r["verb"], r["objectRef"]["resource"], r["objectRef"].get("name"))
        for r in rig.requests()
        if r["verb"] in ("create", "patch", "update", "delete")
    ]


def enforce_baseline_by_default(rig):
    """Plays a cluster-wide Pod Security default, which a namespace's own label overrides."""
    group = "admissionregistration.k8s.io/v1"
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
    exempt = {"key": "pod-security.kubernetes.io/enforce", "operator": "NotIn", "values": ["privileged"]}
    policy = {
        "matchConstraints": {"resourceRules": [rule], "namespaceSelector": {"matchExpressions": [exempt]}},
        "validations": [
            {"expression": "!has(object.spec.hostNetwork) || !object.spec.hostNetwork", "message": "violates baseline"}
        ],
    }
    rig.apply_as(
        "admin",
        samples.thing(group, "ValidatingAdmissionPolicy", "baseline", spec=policy),
        samples.thing(
            group,
            "ValidatingAdmissionPolicyBinding",
            "baseline",
            spec={"policyName": "baseline", "validationActions": ["Deny"]},
        ),
    )


@pytest.mark.parametrize("tofu", [False, True], ids=["terraform", "opentofu"])
def test_it_installs_under_pod_security_and_a_destroy_keeps_the_crds(rig, tofu):
    rig.start_over(tofu=tofu)
    samples.serve_upstream(rig.mirror)
    enforce_baseline_by_default(rig)
    rig.deploy(calico())
    with pytest.raises(SandboxError, match="violates baseline"):
        rig.kubectl("run", "probe", "--image=x", '--overrides={"spec": {"hostNetwork": true}}')
    assert rig.get("deployment", HOME, HOME)["status"]["readyReplicas"] == 1
    assert rig.names("networkpolicies") == [f"{HOME}-allow-namespace", f"{HOME}-default-deny"]
    for name in rig.names("crds"):
        assert [f["manager"] for f in rig.get("crd", name)["metadata"]["managedFields"] if "subresource" not in f] == [
            "kube-addons/calico"
        ]
    assert received_values(rig)["manageCRDs"] is False

    rig.apply_as(
        "operator", samples.thing("crd.projectcalico.org/v1", "IPPool", "default", spec={"cidr": "10.0.0.0/16"})
    )
    before, start = rig.uids("crds,ippools,namespaces"), len(writes(rig))
    rig.workspace.destroy()
    order = [(verb, resource) for verb, resource, _ in writes(rig)[start:] if resource != "secrets"]
    assert (
        order.index(("create", "jobs"))
        < order.index(("delete", "deployments"))
        < order.index(("delete", "networkpolicies"))
    )
    assert rig.uids("crds,ippools,namespaces") == before


def test_upgrade_lands_crds_before_the_release_and_turning_them_off_keeps_them(rig):
    samples.serve_upstream(rig.mirror)
    rig.deploy(calico(version="v3.31.7", removal=RemovalPolicy.DESTROY))
    before, start = rig.uids("crds"), len(writes(rig))
    assert deletions(rig.load(calico(version="3.32.1", removal=RemovalPolicy.DESTROY)).plan()) == []
    rig.workspace.apply()
    order = writes(rig)[start:]
    assert order.index(("patch", "customresourcedefinitions", "istios.operator.tigera.io")) < order.index(
        ("patch", "deployments", HOME)
    )
    upgraded = rig.uids("crds,namespaces")
    assert before.items() < upgraded.items()

    rig.deploy(calico(manage_crds=False, create_namespace=False, removal=RemovalPolicy.DESTROY))
    assert len(rig.names("networkpolicies")) == 2
    rig.workspace.destroy()
    assert rig.uids("crds,namespaces") == upgraded


def test_the_registry_reaches_the_images_and_values_keep_their_types(rig):
    samples.serve_upstream(rig.mirror)
    raw = {"removable": None, "zero": 0, "off": False, "tag": "1.10", "list": [None, "no"], "text": '${a} %{b} "c" \\'}
    as_yaml = "installation:\n  cni:\n    type: GKE\nmode: 0400\nquoted: '1.10'\n"
    rig.deploy(
        calico(
            chart=HelmChart.local(samples.CHART),
            registry="registry.example.com/mirror",
            cni="Calico",
            values=[raw, as_yaml],
        )
    )
    del raw["removable"]
    assert received_values(rig) == {
        **raw,
        "mode": 256,
        "quoted": "1.10",
        "manageCRDs": False,
        "installation": {"cni": {"type": "GKE"}, "controlPlaneReplicas": 2, "registry": "registry.example.com/mirror/"},
        "tigeraOperator": {"registry": "registry.example.com/mirror"},
    }


def test_a_local_chart_is_upgraded_at_the_same_path_or_another(rig, tmp_path):
    samples.serve_upstream(rig.mirror)
    for name, version in (("chart.tgz", "v1.0.0"), ("chart.tgz", "v1.1.0"), ("other.tgz", "1.2.0")):
        (tmp_path / name).write_bytes(samples.chart_archive(version))
        rig.deploy(calico(chart=HelmChart.local(tmp_path / name)))
        assert f"tigera-operator-{version}" in rig.sandbox.run("helm", "list", "--all-namespaces")
    rig.deploy(calico(chart=HelmChart.local(samples.CHART)))
    assert "tigera-operator-v0.0.0" in rig.sandbox.run("helm", "list", "--all-namespaces")


def test_the_real_crds_upgrade_in_place_and_accept_the_typed_values(rig):
    samples.serve_upstream(rig.mirror)
    for version in ("v3.31.7", "v3.32.1"):
        rig.mirror.add(
            samples.CALICO_CRDS_URL.format(version),
            samples.shared(f"upstream/calico/{version}/operator-crds.yaml").read_bytes(),
        )
    pools = [
        IpPool(
            cidr="10.244.0.0/16",
            name="pods",
            encapsulation="VXLANCrossSubnet",
            nat_outgoing=True,
            block_size=24,
            node_selector="all()",
        ),
        IpPool(cidr="fd00::/48", encapsulation="VXLAN", nat_outgoing=False),
    ]
    options = {"kubernetes_provider": "EKS", "cni": "Calico", "ip_pools": pools, "registry": "example.com"}
    rig.load(calico(version="v3.31.7", **options)).apply()
    before = rig.uids("crds")
    rig.deploy(calico(**options))
    after = rig.uids("crds")
    # The new release has 32. The two that it dropped stay.
    assert len(after) == 34
    assert {key: after[key] for key in before} == before

    installation = samples.thing(
        "operator.tigera.io/v1", "Installation", "overlay", spec=received_values(rig)["installation"]
    )
    assert len(installation["spec"]["calicoNetwork"]["ipPools"]) == 2
    rig.kubectl("create", "--validate=strict", "-f", rig.file(installation))
    installation["spec"]["cniType"] = "a field that the schema lacks"
    with pytest.raises(SandboxError, match="unknown field"):
        rig.kubectl("create", "--validate=strict", "-f", rig.file(installation))
