"""The Helm Operator's objects, but for its CRD and its Secret."""

from collections.abc import Mapping, Sequence

from ..._objects.identity import RBAC_GROUP
from ..._objects.objects import Object, make
from ..._objects.resources import Requirements
from ..._objects.yaml.writer import to_yaml

_PORT = 3030
# With no cluster or user, the operator falls back on its service account.
_KUBECONFIG = {
    "apiVersion": "v1",
    "kind": "Config",
    "clusters": [],
    "users": [],
    "contexts": [{"name": "default", "context": {"cluster": "", "user": "", "namespace": "default"}}],
    "current-context": "default",
}


def access_and_service(name: str, namespace: str, labels: Mapping[str, str]) -> list[Object]:
    rules = [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}, {"verbs": ["*"], "nonResourceURLs": ["*"]}]
    role = {"apiGroup": RBAC_GROUP, "kind": "ClusterRole", "name": name}
    subjects = [{"kind": "ServiceAccount", "name": name, "namespace": namespace}]
    port = {"name": "http", "protocol": "TCP", "port": _PORT, "targetPort": "http"}
    service = {"type": "ClusterIP", "selector": dict(labels), "ports": [port]}
    return [
        make("v1", "ServiceAccount", name, namespace, labels),
        make(f"{RBAC_GROUP}/v1", "ClusterRole", name, labels=labels, rules=rules),
        make(f"{RBAC_GROUP}/v1", "ClusterRoleBinding", name, labels=labels, roleRef=role, subjects=subjects),
        make("v1", "ConfigMap", f"{name}-kube-config", namespace, labels, data={"config": to_yaml(_KUBECONFIG)}),
        make("v1", "Service", name, namespace, labels, spec=service),
    ]


def deployment(
    name: str,
    namespace: str,
    labels: Mapping[str, str],
    *,
    replicas: int,
    image: str,
    args: Sequence[str],
    resources: Requirements,
    secret: str,
) -> Object:
    probe = {
        "httpGet": {"path": "/healthz", "port": _PORT},
        "initialDelaySeconds": 1,
        "timeoutSeconds": 5,
        "periodSeconds": 10,
        "successThreshold": 1,
        "failureThreshold": 3,
    }
    container = {
        "name": "flux-helm-operator",
        "image": image,
        "imagePullPolicy": "IfNotPresent",
        "args": list(args),
        "ports": [{"name": "http", "containerPort": _PORT, "protocol": "TCP"}],
        "resources": resources,
        "livenessProbe": probe,
        "readinessProbe": probe,
        "volumeMounts": [
            {"name": "git-key", "mountPath": "/etc/fluxd/ssh", "readOnly": True},
            {"name": "config", "mountPath": "/root/.kube", "readOnly": True},
        ],
    }
    pod = {
        "serviceAccountName": name,
        "automountServiceAccountToken": True,
        "containers": [container],
        "volumes": [
            {"name": "git-key", "secret": {"secretName": secret, "defaultMode": 0o400}},
            {"name": "config", "configMap": {"name": f"{name}-kube-config", "defaultMode": 0o600}},
        ],
    }
    spec = {
        "replicas": replicas,
        "selector": {"matchLabels": dict(labels)},
        "strategy": {"type": "Recreate"},
        "template": {"metadata": {"labels": dict(labels)}, "spec": pod},
    }
    return make("apps/v1", "Deployment", name, namespace, labels, spec=spec)
