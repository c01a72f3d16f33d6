"""A small chart for Argo CD's real controllers, and a view of what they do."""

from kube_addons import ArgoCd

from . import charts, samples
from .rig import eventually

CHART_URL = "https://argoproj.github.io/argo-helm/argo-cd-{}.tgz"
PATH = "clusters/test"
SMALL_CHART = samples.CHART.with_name("argo-chart")


def small_chart():
    files = (path for path in SMALL_CHART.rglob("*.yaml") if path.name != "Chart.yaml")
    return charts.archive(
        "argo-cd", ArgoCd.VERSION, {str(path.relative_to(SMALL_CHART)): path.read_text() for path in files}
    )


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
