"""Small stand-ins for upstream files, and the real ones where they are at hand."""

import io
import tarfile
from pathlib import Path

import pytest
import yaml
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519

from kube_addons import FluxInstall, ManifestSource

CHART = Path(__file__).parents[1] / "fixtures/chart"
SHARED = Path(__file__).parents[3] / "shared"
FLUX_URL = "https://github.com/fluxcd/flux2/releases/download/{}/install.yaml"
CALICO_CRDS_URL = "https://raw.githubusercontent.com/projectcalico/calico/{}/manifests/operator-crds.yaml"
HELM_OPERATOR_CRDS_URL = "https://raw.githubusercontent.com/fluxcd/helm-operator/v1.4.4/deploy/crds.yaml"
CONFIG_SYNC_URL = (
    "https://github.com/GoogleContainerTools/kpt-config-sync/releases/download/v1.24.3/config-sync-manifest.yaml"
)
CONFIG_MANAGEMENT_URL = (
    "https://storage.googleapis.com/config-management-release/released/latest/config-management-operator.yaml"
)


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"the real file {path} is not beside this checkout")
    return SHARED / path


def dump(objects):
    return yaml.safe_dump_all(objects)


def crd(kind, group, *, scope="Namespaced", versions=("v1",), plural=None, labels=None):
    plural = plural or f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", **({"labels": labels} if labels else {})},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": name, "served": True, "storage": name == versions[-1], "schema": schema} for name in versions
            ],
        },
    }


def thing(api_version, kind, name, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def config_map(name, namespace=None, **data):
    return thing("v1", "ConfigMap", name, namespace, data=data)


def namespace(name):
    return thing("v1", "Namespace", name)


def workload(name, namespace=None, *, kind="Deployment", annotations=None, **spec):
    pod = {
        "metadata": {"labels": {"app": name}, **({"annotations": annotations} if annotations else {})},
        "spec": {"containers": [{"name": "main", "image": "example.com/app:1"}]},
    }
    return thing(
        "apps/v1", kind, name, namespace, spec={"selector": {"matchLabels": {"app": name}}, "template": pod, **spec}
    )


def load_balancer(name):
    return thing("v1", "Service", name, spec={"type": "LoadBalancer", "ports": [{"port": 80}]})


def api_service():
    spec = {"group": "metrics.example.com", "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
    service = {"service": {"namespace": "default", "name": "none"}, "insecureSkipTLSVerify": True}
    return thing("apiregistration.k8s.io/v1", "APIService", "v1.metrics.example.com", spec=spec | service)


def small_flux_crds(versions=("v1",)):
    label = "app.kubernetes.io/component"
    return [
        crd(
            "GitRepository",
            "source.toolkit.fluxcd.io",
            plural="gitrepositories",
            labels={label: "source-controller"},
            versions=versions,
        ),
        crd("Kustomization", "kustomize.toolkit.fluxcd.io", labels={label: "kustomize-controller"}, versions=versions),
    ]


def small_flux(**options):
    """The least that syncs, for tests that are about something else than the install."""
    least = {"components": ["source-controller", "kustomize-controller"], "network_policy": False}
    return FluxInstall(**{**least, "crds": ManifestSource.objects(small_flux_crds()), **options})


def serve_tiny_flux(mirror):
    """In place of the real install.yaml, from which the default components take a megabyte of CRDs."""
    others = {"HelmRelease": "helm", "Alert": "notification"}
    crds = [
        crd(kind, f"{name}.toolkit.fluxcd.io", labels={"app.kubernetes.io/component": f"{name}-controller"})
        for kind, name in others.items()
    ]
    for version in ("v2.8.3", "v2.8.8"):
        mirror.add(FLUX_URL.format(version), dump([*small_flux_crds(), *crds]))


def calico_crds(*extra):
    kinds = {
        "Installation": "operator.tigera.io",
        "IPPool": "crd.projectcalico.org",
        **dict.fromkeys(extra, "operator.tigera.io"),
    }
    return [crd(kind, group, scope="Cluster") for kind, group in kinds.items()]


def operator_manifest(name, definition):
    home = "config-management-system"
    return [namespace(home), definition, thing("v1", "ServiceAccount", name, home), workload(name, home)]


def chart_archive(version):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path in sorted(CHART.rglob("*.yaml")):
            content = path.read_bytes().replace(b"v0.0.0", version.encode())
            member = tarfile.TarInfo(f"tigera-operator/{path.relative_to(CHART)}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def upstream_files():
    """A stand-in for the default URL of every add-on but Flux."""
    root_sync = crd("RootSync", "configsync.gke.io", versions=("v1beta1",))
    management = crd("ConfigManagement", "configmanagement.gke.io", scope="Cluster")
    charts = "https://docs.tigera.io/calico/charts/tigera-operator-{}.tgz"
    return {
        **{charts.format(version): chart_archive(version) for version in ("v3.31.7", "v3.32.1")},
        CALICO_CRDS_URL.format("v3.31.7"): dump(calico_crds()),
        CALICO_CRDS_URL.format("v3.32.1"): dump(calico_crds("Istio")),
        HELM_OPERATOR_CRDS_URL: dump([crd("HelmRelease", "helm.fluxcd.io")]),
        CONFIG_SYNC_URL: dump(operator_manifest("reconciler-manager", root_sync)),
        CONFIG_MANAGEMENT_URL: dump(operator_manifest("config-management-operator", management)),
    }


def serve_upstream(mirror):
    for url, content in upstream_files().items():
        mirror.add(url, content)


def write_mirror(folder):
    for url, content in upstream_files().items():
        path = folder / url.removeprefix("https://")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def ssh_key_pair():
    key = ed25519.Ed25519PrivateKey.generate()
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption()
    )
    public = key.public_key().public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
    return private.decode(), public.decode()
