"""Add-ons side by side, and the ways to name a cluster."""

import json

from cdktf import DataResource
from cdktf_cdktf_provider_kubernetes.config_map_v1 import ConfigMapV1
from cdktf_cdktf_provider_kubernetes.provider import KubernetesProvider

from kube_addons import (
    Calico,
    Cluster,
    ConfigManagement,
    ConfigSync,
    ExecPlugin,
    Flux,
    HelmOperator,
    Manifests,
    ManifestSource,
    SourceController,
)
from kube_addons_providers.kubectl import KubectlProvider

from ..support import samples
from ..support.marks import extra
from ..support.rig import Rig


@extra
def test_every_add_on_deploys_in_order_in_one_stack_on_gke(rig):
    samples.serve_upstream(rig.mirror)
    samples.serve_tiny_flux(rig.mirror)

    def app(stack, _):
        cluster = Cluster.from_gke(stack, "gke", project="acme", location="europe-west1-b", name="prod")
        calico = Calico(stack, "calico", cluster=cluster)
        flux = Flux(
            stack,
            "flux",
            cluster=cluster,
            repository=rig.repository(create=True),
            install=samples.small_flux(),
            depends_on=[calico],
        )
        SourceController(stack, "source", cluster=cluster, depends_on=[calico])
        HelmOperator(stack, "helm-operator", cluster=cluster, depends_on=[calico])
        ConfigManagement(stack, "acm", cluster=cluster, repository="git@github.com:acme/a.git", depends_on=[calico])
        ConfigSync(stack, "sync", cluster=cluster, repository="git@github.com:acme/b.git", depends_on=[calico])
        own = KubernetesProvider(stack, "own", config_path=rig.sandbox.environment["KUBECONFIG"])
        ConfigMapV1(
            stack, "mine", provider=own, metadata={"name": "mine", "namespace": flux.namespace}, depends_on=[flux]
        )
        DataResource(stack, "after", depends_on=[calico, flux])

    rig.apply(app)
    made = [
        (r["objectRef"]["resource"], r["objectRef"].get("name"))
        for r in rig.requests()
        if r["verb"] in ("create", "patch")
    ]
    assert made.index(("deployments", "tigera-operator")) < made.index(("namespaces", "flux-system"))
    assert made.index(("kustomizations", "flux-system")) < made.index(("configmaps", "mine"))
    assert [item["status"]["readyReplicas"] for item in rig.items("deployments")] == [1] * 7


def test_nothing_crosses_over_between_clusters_of_one_stack_however_each_is_named(rig, tmp_path, monkeypatch):
    samples.serve_upstream(rig.mirror)
    second = Rig(rig.sandbox, cluster=rig.sandbox.add_cluster())
    api, real = second.cluster.api, rig.sandbox.environment["KUBECONFIG"]
    credential = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "kind": "ExecCredential",
        "status": {"token": api.token},
    }
    plugin = ExecPlugin(
        command="sh",
        args=["-c", 'printf %s "${MixedCase_Credential}"'],
        env={"MixedCase_Credential": json.dumps(credential)},
    )
    # These two files name the first cluster all along.
    (tmp_path / "first").write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": "missing"}))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'first'}:{real}")
    rig.workspace.environment["KUBECONFIG"] = f"{tmp_path / 'first'}:{real}"

    def app(stack, _):
        merged = Cluster.from_kubeconfig(stack, "merged", context="sandbox")
        other = Cluster.from_credentials(stack, "other", host=api.url, ca_certificate=api.ca_certificate, exec=plugin)
        for name, cluster in (("east", merged), ("west", other)):
            Calico(stack, f"calico-{name}", cluster=cluster, namespace=f"{name}-calico")
            HelmOperator(stack, f"helm-{name}", cluster=cluster, namespace=f"{name}-helm")
        own = Cluster.from_providers(stack, "own", kubectl=KubectlProvider(stack, "kubectl", config_path=real))
        Manifests(stack, "m", cluster=own, source=ManifestSource.objects([samples.config_map("here")]))

    rig.deploy(app)
    for name, other, cluster in (("east", "west", rig), ("west", "east", second)):
        namespaces = sorted(item["metadata"]["namespace"] for item in cluster.items("deployments"))
        assert namespaces == [f"{name}-calico", f"{name}-helm"]
        assert [r["requestURI"] for r in cluster.requests() if other in r["requestURI"]] == []
    assert [bool(cluster.get("configmap", "here", "default")) for cluster in (rig, second)] == [True, False]
