"""Builds the Applications and projects by which Argo CD runs an add-on that has ``managed_by``."""

from collections.abc import Mapping, Sequence
from typing import Any

from .._gitops.engine import ChartSpec, Delivery
from .._objects.applications import ARGO_CD
from .._objects.objects import Object, annotated
from .._objects.removal import RemovalPolicy
from .._objects.yaml.writer import holds_token, to_yaml, to_yaml_template
from .._terraform.blocks import Blocks
from .._terraform.expressions import Expr, string
from . import specs
from .pruning import kept_by_policy

_TAKES_FIELDS_FROM = "argocd.argoproj.io/client-side-apply-migration-manager"


class ArgoEngine:
    title, field_manager = ARGO_CD, "argocd-controller"
    runs_helm = False
    refresh: Mapping[str, str] = {"argocd.argoproj.io/refresh": "normal"}

    def __init__(self, blocks: Blocks, root: Object, *, is_rehearsed: bool) -> None:
        self._blocks, self.root, self.is_rehearsed = blocks, root, is_rehearsed
        self._namespace = root["metadata"]["namespace"]

    def in_git(self, item: Object) -> Object:
        return kept_by_policy(item, RemovalPolicy.RETAIN)

    def for_objects(self, name: str, folder: str, digest: Expr, *, wait: bool) -> Delivery:
        of_root = self.root["spec"]["source"]
        source = {"repoURL": of_root["repoURL"], "targetRevision": of_root["targetRevision"], "path": folder}
        return self._delivery(name, source, digest, destination="default", wait=wait)

    def for_release(self, name: str, spec: ChartSpec, digest: Expr) -> Delivery:
        release = spec.release
        helm = {"releaseName": release.name, "skipCrds": True, "skipTests": True, **self._values(spec.values)}
        return self._delivery(
            name,
            specs.chart_source(spec.chart, str(release.chart.version), helm),
            digest,
            destination=release.namespace,
            wait=bool(release.options.wait),
            annotations={_TAKES_FIELDS_FROM: spec.field_manager},
            secrets=specs.chart_secrets(f"kube-addons-{name}", self._namespace, spec.chart),
        )

    def _values(self, values: Mapping[str, Any]) -> dict[str, object]:
        """Returns the Helm values as text, since a patch of the Application would drop each null from an object."""
        if not values:
            return {}
        hold = self._blocks.hold
        return {"values": hold(to_yaml_template(values, hold)) if holds_token(values) else to_yaml(values)}

    def _delivery(
        self,
        name: str,
        source: Object,
        digest: Expr,
        *,
        destination: str,
        wait: bool,
        annotations: Mapping[str, object] | None = None,
        secrets: Sequence[Object] = (),
    ) -> Delivery:
        # The Application's status repeats its source. With the digest in the name, a wait can tell which commit it
        # shows.
        named = {**source, "name": string("kube-addons-", digest)}
        application = specs.application(name, named, namespace=self._namespace, destination=destination, project=name)
        project = specs.project(
            name, self._namespace, repositories=[source["repoURL"]], namespaces=["*"], cluster_wide=True
        )
        is_current = string(r"(?s) sync:map\[comparedTo:.*[ \[]name:kube-addons-", digest)
        return Delivery(
            committed=[annotated(application, annotations or {})],
            # Argo CD does nothing for an Application whose project is gone.
            permit=[project],
            is_listed=[rf" kind:Application name:{name} namespace:\S+ status:Synced "],
            is_done=[is_current, *specs.IS_SYNCED, specs.HAS_NOT_FAILED, *[specs.IS_HEALTHY] * wait],
            secrets=secrets,
        )
