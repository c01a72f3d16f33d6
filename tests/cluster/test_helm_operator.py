import yaml

from kube_addons import GitAuth, HelmOperator, ManifestSource
from kube_addons.sandbox import SandboxError

from ..support import samples
from ..support.marks import extra, on_real_and_own_files


def can_do_anything(rig, namespace, account):
    try:
        return rig.kubectl("auth", "can-i", "*", "*", f"--as=system:serviceaccount:{namespace}:{account}") == "yes\n"
    except SandboxError:
        return False


@extra
def test_two_operators_get_their_own_rbac_and_selectors(rig):
    samples.serve_upstream(rig.mirror)

    def app(stack, cluster):
        HelmOperator(stack, "first", cluster=cluster, name="charts", namespace="apps")
        HelmOperator(
            stack, "second", cluster=cluster, name="tools", namespace="apps", replicas=2, auth=GitAuth.generated_key()
        )

    rig.apply(app)
    assert [
        can_do_anything(rig, *who) for who in (("apps", "charts"), ("apps", "tools"), ("flux", "helm-operator"))
    ] == [True, True, False]
    for name, replicas in (("charts", 1), ("tools", 2)):
        selector = ",".join(map("=".join, rig.get("service", name, "apps")["spec"]["selector"].items()))
        accounts = rig.kubectl(
            "get", "pods", "-n", "apps", "-l", selector, "-o", "jsonpath={.items[*].spec.serviceAccountName}"
        )
        assert accounts.split() == [name] * replicas
    pod = rig.get("deployment", "charts", "apps")["spec"]["template"]["spec"]
    assert pod["volumes"] == [
        {"name": "git-key", "secret": {"secretName": "charts-git-deploy", "defaultMode": 0o400}},
        {"name": "config", "configMap": {"name": "charts-kube-config", "defaultMode": 0o600}},
    ]
    assert pod["containers"][0]["image"] == "docker.io/fluxcd/helm-operator:1.4.4"
    assert (
        yaml.safe_load(rig.get("configmap", "charts-kube-config", "apps")["data"]["config"])["current-context"]
        == "default"
    )
    assert list(rig.secret("tools-git-deploy", "apps")) == ["identity"]

    rig.kubectl(
        "patch", "secret", "charts-git-deploy", "-n", "apps", "-p", '{"stringData": {"identity": "filled by hand"}}'
    )
    rig.assert_settled()
    rig.workspace.destroy()
    assert (rig.items("deployments"), can_do_anything(rig, "apps", "charts")) == ([], False)


@on_real_and_own_files
def test_helm_releases_outlive_a_changed_crd_and_a_destroy(rig, real):
    if real:
        definition = yaml.safe_load(samples.shared("upstream/helm-operator/v1.4.4/crds.yaml").read_text())
        rig.mirror.add(
            samples.HELM_OPERATOR_CRDS_URL, samples.shared("upstream/helm-operator/v1.4.4/crds.yaml").read_bytes()
        )
    else:
        definition = samples.crd("HelmRelease", "helm.fluxcd.io")
        samples.serve_upstream(rig.mirror)
    rig.apply(lambda stack, cluster: HelmOperator(stack, "operator", cluster=cluster))
    rig.apply_as(
        "user", samples.thing("helm.fluxcd.io/v1", "HelmRelease", "app", "flux", spec={"chart": {"name": "app"}})
    )
    before = rig.uids("helmreleases,crds")

    definition["spec"]["names"]["shortNames"] = ["changed"]
    rig.deploy(
        lambda stack, cluster: HelmOperator(
            stack, "operator", cluster=cluster, crds=ManifestSource.objects([definition])
        )
    )
    assert rig.get("crd", "helmreleases.helm.fluxcd.io")["spec"]["names"]["shortNames"] == ["changed"]
    rig.workspace.destroy()
    assert rig.uids("helmreleases,crds") == before
