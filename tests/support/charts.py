"""Small charts that do what real ones do with their CRDs."""

import io
import json
import tarfile

import yaml

from kube_addons import HelmChart, HelmRelease

from . import samples

REPOSITORY = "https://charts.example.com"
KEEP = {"helm.sh/resource-policy": "keep"}
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
RECEIVED = """
apiVersion: v1
kind: ConfigMap
metadata: {name: received}
data:
  values: {{ toJson .Values | quote }}
"""


def crd(kind, *versions):
    return samples.crd(kind, "example.com", versions=versions or ("v1",))


def annotated(item, annotations):
    return {**item, "metadata": {**item["metadata"], "annotations": annotations}}


def when(value, *objects):
    return f"{{{{- if .Values.{value} }}}}\n{samples.dump(objects)}{{{{- end }}}}\n"


def files(name, version, contents, **metadata):
    """``contents`` maps each path to text or to data."""
    every = {"Chart.yaml": {"apiVersion": "v2", "name": name, "version": version, **metadata}, **contents}
    return {
        path: content if isinstance(content, str | bytes) else yaml.safe_dump(content)
        for path, content in every.items()
    }


def archive(name, version, contents, **metadata):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for path, text in files(name, version, contents, **metadata).items():
            member = tarfile.TarInfo(f"{name}/{path}")
            content = text if isinstance(text, bytes) else text.encode()
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def write(folder, name, contents, **metadata):
    for path, content in files(name, "1.0.0", contents, **metadata).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def with_conversion(definition, ca):
    client = {"caBundle": ca, "service": {"name": "none", "namespace": "default"}}
    conversion = {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}}
    return {**definition, "spec": {**definition["spec"], "conversion": conversion}}


def deleting_claims(name):
    """A StatefulSet whose claims go when it does."""
    return samples.workload(
        name,
        kind="StatefulSet",
        persistentVolumeClaimRetentionPolicy={"whenDeleted": "Delete"},
        volumeClaimTemplates=[{"metadata": {"name": "storage"}, "spec": CLAIM}],
    )


def sub_chart(name, contents):
    return {f"charts/{name}/{path}": text for path, text in files(name, "1.0.0", contents).items()}


class Chart:
    """The name is that of the chart, its construct, release and namespace, and starts the group of its CRDs."""

    def __init__(self, rig=None, name="shop"):
        self.rig, self.name, self.group = rig, name, f"{name}.example.com"

    def publish(self, contents, version="1.0.0", **metadata):
        """With a ConfigMap of its values. Returns the archive's path."""
        content = archive(self.name, version, {"templates/received.yaml": RECEIVED, **contents}, **metadata)
        return self.rig.mirror.add(f"{REPOSITORY}/{self.name}-{version}.tgz", content)

    def app(self, id=None, **options):
        defaults = {"chart": HelmChart.repository(REPOSITORY, self.name), "version": "1.0.0", "namespace": self.name}
        return lambda stack, cluster: HelmRelease(stack, id or self.name, cluster=cluster, **defaults | options)

    def crd(self, kind, *versions):
        return samples.crd(kind, self.group, versions=versions or ("v1",))

    def thing(self, kind, name="first", namespace=None):
        return samples.thing(f"{self.group}/v1", kind, name, namespace)

    def received(self):
        return json.loads(self.rig.get("configmap", "received", self.name)["data"]["values"])

    def versions(self):
        """By kind, how many versions each of its CRDs has in the cluster."""
        specs = [item["spec"] for item in self.rig.items("crds")]
        return {spec["names"]["kind"]: len(spec["versions"]) for spec in specs if spec["group"] == self.group}

    def lasting(self, kinds):
        """The UIDs of its namespace, its CRDs, and its objects of those kinds."""
        own = {key: uid for key, uid in self.rig.uids("crds,namespaces").items() if self.name in key[2].split(".")}
        return own | self.rig.uids(kinds, self.name)
