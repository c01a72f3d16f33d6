"""A small chart for Argo CD's real controllers, and a view of what they do."""

from kube_addons import ArgoCd

from . import charts, samples
from .rig import eventually

RBAC = "rbac.authorization.k8s.io"
CHART_URL = "https://argoproj.github.io/argo-helm/argo-cd-{}.tgz"
PATH = "clusters/test"
PART_OF = {"app.kubernetes.io/part-of": "argocd"}
EVERYTHING = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}, {"nonResourceURLs": ["*"], "verbs": ["*"]}]
HOST_KEYS = """
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-ssh-known-hosts-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  ssh_known_hosts: {{ printf "github.com ssh-ed25519 AAAA\\n%s" (.Values.configs.ssh.extraHosts | default "") | quote }}
"""


def labelled(item, **labels):
    return {**item, "metadata": {**item["metadata"], "labels": {**PART_OF, **labels}}}


def controller(component, kind):
    workload = samples.workload(component, kind=kind)
    workload["spec"]["template"]["spec"]["serviceAccountName"] = component
    subject = {"kind": "ServiceAccount", "name": component, "namespace": "argocd"}
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "argocd"}
    return [
        samples.thing("v1", "ServiceAccount", component),
        samples.thing(f"{RBAC}/v1", "ClusterRoleBinding", f"argocd-{component}", subjects=[subject], roleRef=role),
        labelled(restricted(workload), **{"app.kubernetes.io/component": component}),
    ]


def restricted(workload):
    pod = workload["spec"]["template"]["spec"]
    pod["securityContext"] = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    pod["containers"][0]["securityContext"] = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    return workload


def small_chart():
    crds = [
        samples.crd(kind, "argoproj.io", versions=("v1alpha1",))
        for kind in ("Application", "AppProject", "ApplicationSet")
    ]
    for crd, subresources in zip(crds, ({}, {}, {"status": {}}), strict=True):
        crd["spec"]["versions"][0]["subresources"] = subresources
    objects = [
        labelled(samples.config_map("argocd-cm")),
        labelled(samples.thing("v1", "Secret", "argocd-secret")),
        samples.thing(f"{RBAC}/v1", "ClusterRole", "argocd", rules=EVERYTHING),
        *controller("application-controller", "StatefulSet"),
        *controller("applicationset-controller", "Deployment"),
    ]
    contents = {
        "values.yaml": {"crds": {"install": True}, "configs": {"ssh": {}}},
        "templates/crds.yaml": charts.when("crds.install", *crds),
        "templates/all.yaml": samples.dump(objects),
        "templates/hosts.yaml": HOST_KEYS,
    }
    return charts.archive("argo-cd", ArgoCd.VERSION, contents)


def chart(real, version=ArgoCd.VERSION):
    address = CHART_URL.format(version).removeprefix("https://")
    return samples.shared(f"upstream/mirror/{address}").read_bytes() if real else small_chart()


class Argo:
    """It starts the sandbox's controllers, which a shared control plane lacks."""

    def __init__(self, rig, *, real=False):
        self.rig = rig
        rig.mirror.add(CHART_URL.format(ArgoCd.VERSION), chart(real))
        if rig.cluster not in rig.sandbox.argo:
            rig.sandbox.play_statuses(rig.cluster)

    def app(self, then=lambda stack, cluster, argo: None, **options):
        options = {"repository": self.rig.repository(create=True), "wait_for_sync": "90s", **options}
        return lambda stack, cluster: then(stack, cluster, ArgoCd(stack, "argo", cluster=cluster, **options))

    def application(self, name="root"):
        return self.rig.get("applications.argoproj.io", name, "argocd")

    def commit(self, path, *objects):
        content = samples.dump(objects).encode() if objects else None
        return self.rig.git.find("gitops").commit("main", f"{PATH}/{path}", content, "A user's commit")

    def await_sync(self):
        """Until the root has synced the last commit."""
        head = self.rig.git.find("gitops").head("main")

        def is_synced():
            item = self.application()
            sync = item["status"]["sync"]
            return "operation" not in item and (sync.get("revision"), sync["status"]) == (head, "Synced")

        eventually(is_synced)


def managers_of(rig, kind, name, namespace, *path):
    """Those that own the field."""
    owners = []
    for entry in rig.get(kind, name, namespace)["metadata"]["managedFields"]:
        fields = entry["fieldsV1"]
        for step in path:
            fields = (fields or {}).get(f"f:{step}")
        owners += [entry["manager"]] * (fields is not None)
    return owners
