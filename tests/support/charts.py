"""Small charts that do what real ones do with their CRDs."""

import io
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
    return {path: content if isinstance(content, str) else yaml.safe_dump(content) for path, content in every.items()}


def archive(name, version, contents, **metadata):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for path, text in files(name, version, contents, **metadata).items():
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


def publish(rig, contents, version="1.0.0", **metadata):
    """As the chart ``shop``, which also has a ConfigMap of its values. Returns the archive's path."""
    content = archive("shop", version, {"templates/received.yaml": RECEIVED, **contents}, **metadata)
    return rig.mirror.add(f"{REPOSITORY}/shop-{version}.tgz", content)


def sub_chart(name, contents):
    return {f"charts/{name}/{path}": text for path, text in files(name, "1.0.0", contents).items()}


def shop(id="shop", **options):
    defaults = {"chart": HelmChart.repository(REPOSITORY, "shop"), "version": "1.0.0", "namespace": "shop"}
    return lambda stack, cluster: HelmRelease(stack, id, cluster=cluster, **defaults | options)
