import json
import re

import pytest
import yaml

from kube_addons import Calico, HelmChart, IpPool, RemovalPolicy
from kube_addons.sandbox import SandboxError

from ..support import samples
from ..support.apps import documents, release_of, set_variables, synth, variable
from ..support.edits import failure
from ..support.marks import slow

HOME = "tigera-operator"
FIRST, SECOND = "10.1.0.0/16", "10.2.0.0/16"
TYPED = {
    "kubernetes_provider": "EKS",
    "cni": "Calico",
    "registry": "example.com",
    "ip_pools": [
        IpPool(
            cidr="10.244.0.0/16",
            name="pods",
            encapsulation="VXLANCrossSubnet",
            nat_outgoing=True,
            block_size=24,
            node_selector="all()",
        ),
        IpPool(cidr="fd00::/48", encapsulation="VXLAN", nat_outgoing=False),
    ],
}


def calico(*cidrs, **options):
    options = {"ip_pools": [IpPool(cidr=cidr) for cidr in cidrs], **options}
    return lambda stack, cluster: Calico(stack, "calico", cluster=cluster, **options)


def received_values(rig):
    return json.loads(rig.get("configmap", "received-values", HOME)["data"]["values"])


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


def test_it_installs_under_pod_security_is_upgraded_and_destroyed_and_keeps_its_crds_and_pools(rig, engine):
    samples.serve_upstream(rig.mirror)
    enforce_baseline_by_default(rig)
    rig.apply(calico(FIRST, version="v3.31.7"))
    with pytest.raises(SandboxError, match="violates baseline"):
        rig.kubectl("run", "probe", "--image=x", '--overrides={"spec": {"hostNetwork": true}}')
    assert rig.get("deployment", HOME, HOME)["status"]["readyReplicas"] == 1
    assert rig.names("networkpolicies") == [f"{HOME}-allow-namespace", f"{HOME}-default-deny"]
    assert received_values(rig)["manageCRDs"] is False

    # An upgrade lands the CRDs before the release, and a pool may be added.
    before, start = rig.uids("crds"), len(rig.writes())
    rig.apply(calico(SECOND, FIRST, version="3.32.1"))
    order = rig.writes()[start:]
    new_crd = ("patch", "customresourcedefinitions", "istios.operator.tigera.io")
    assert order.index(new_crd) < order.index(("patch", "deployments", HOME))
    assert before.items() < rig.uids("crds").items()
    for crd in rig.items("crds"):
        managers = [entry["manager"] for entry in crd["metadata"]["managedFields"] if "subresource" not in entry]
        assert managers == ["kube-addons:calico"]

    def asked(build):
        return re.search(r"would delete the IP pool .* retired_ip_pools=(\[.*?\])", failure(rig.load(build).plan))[1]

    # A pool goes only when it is retired, whether an option, a raw value or a variable drops it.
    raw = {"installation": {"calicoNetwork": {"ipPools": [{"cidr": SECOND}]}}}
    assert asked(calico(FIRST, SECOND, values=raw)) == f'["{FIRST}"]'
    set_variables(rig.workspace, values=json.dumps(raw))
    assert asked(lambda stack, cluster: calico(values=variable(stack, "values"))(stack, cluster)) == f'["{FIRST}"]'
    assert asked(calico(retired_ip_pools=[FIRST])) == f'["{SECOND}"]'
    rig.apply(calico(FIRST, retired_ip_pools=[SECOND]))
    rig.load(calico(FIRST))
    rig.assert_settled()
    assert rig.get("installation", "default")["spec"]["calicoNetwork"] == {"ipPools": [{"cidr": FIRST}]}

    rig.apply_as("operator", samples.thing("crd.projectcalico.org/v1", "IPPool", "default", spec={"cidr": FIRST}))
    before, start = rig.uids("crds,ippools,namespaces"), len(rig.writes())
    rig.workspace.destroy()
    order = [(verb, resource) for verb, resource, _ in rig.writes()[start:]]
    steps = [("create", "jobs"), ("delete", "deployments"), ("delete", "networkpolicies")]
    assert sorted(steps, key=order.index) == steps
    assert rig.uids("crds,ippools,namespaces") == before


@slow
def test_a_local_chart_is_upgraded_values_keep_their_types_and_what_is_turned_off_is_kept(rig, tmp_path):
    samples.serve_upstream(rig.mirror)
    for name, version in (("chart.tgz", "v1.0.0"), ("chart.tgz", "v1.1.0"), ("other.tgz", "1.2.0")):
        (tmp_path / name).write_bytes(samples.chart_archive(version))
        rig.apply(calico(chart=HelmChart.local(tmp_path / name), removal=RemovalPolicy.DESTROY))
        assert f"tigera-operator-{version}" in rig.sandbox.run("helm", "list", "--all-namespaces")
    before = rig.uids("crds,namespaces")

    raw = {"removable": None, "zero": 0, "off": False, "tag": "1.10", "list": [None, "no"], "text": '${a} %{b} "c" \\'}
    as_yaml = "installation:\n  cni:\n    type: GKE\nmode: 0400\nquoted: '1.10'\n"
    settings = {"registry": "registry.example.com/mirror", "cni": "Calico", "values": [raw, as_yaml]}
    turned_off = {"manage_crds": False, "create_namespace": False, "removal": RemovalPolicy.DESTROY}
    rig.deploy(calico(chart=HelmChart.local(samples.CHART), **settings, **turned_off))
    assert "tigera-operator-v0.0.0" in rig.sandbox.run("helm", "list", "--all-namespaces")
    del raw["removable"]
    assert received_values(rig) == {
        **raw,
        "mode": 256,
        "quoted": "1.10",
        "installation": {"cni": {"type": "GKE"}, "controlPlaneReplicas": 2, "registry": "registry.example.com/mirror/"},
        "tigeraOperator": {"registry": "registry.example.com/mirror"},
    }
    assert len(rig.names("networkpolicies")) == 2
    rig.workspace.destroy()
    assert rig.uids("crds,namespaces") == before


def real_crds(version):
    return samples.shared(f"upstream/calico/{version}/operator-crds.yaml").read_text()


def test_the_real_crd_accepts_the_typed_values(rig):
    samples.serve_upstream(rig.mirror)
    (text,) = (part for part in real_crds("v3.32.1").split("\n---\n") if "  kind: Installation\n" in part)
    rig.apply_as("test", *documents(text))
    rig.await_crds()
    values = yaml.safe_load(release_of(synth(calico(**TYPED)))["values"][0])
    installation = samples.thing("operator.tigera.io/v1", "Installation", "overlay", spec=values["installation"])
    assert len(installation["spec"]["calicoNetwork"]["ipPools"]) == 2
    rig.kubectl("create", "--validate=strict", "-f", rig.file(installation))
    installation["spec"]["cniType"] = "a field that the schema lacks"
    with pytest.raises(SandboxError, match="unknown field"):
        rig.kubectl("create", "--validate=strict", "-f", rig.file(installation))


@slow
def test_the_real_crds_upgrade_in_place(rig):
    samples.serve_upstream(rig.mirror)
    for version in ("v3.31.7", "v3.32.1"):
        rig.mirror.add(samples.CALICO_CRDS_URL.format(version), real_crds(version))
    rig.apply(calico(version="v3.31.7", **TYPED))
    before = rig.uids("crds")
    rig.deploy(calico(**TYPED))
    after = rig.uids("crds")
    # The new release has 32. The two that it dropped stay.
    assert len(after) == 34
    assert {key: after[key] for key in before} == before
