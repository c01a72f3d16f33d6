"""Applies a bundle to the cluster, stage by stage."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.kubectl import Manifest

from .._options import checks
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, choose, fn, matches, variable
from .._terraform.templates import Template, template
from .addon import AddonSite
from .annotations import with_annotations
from .bundle import Bundle
from .identity import STAGES, stages_in_terraform
from .plan_output import hidden_fields
from .removal import RemovalPolicy
from .rollout import wait_for_rollout

EVERY_FIELD = (
    "metadata",
    "spec",
    "data",
    "rules",
    "subjects",
    "roleRef",
    "imagePullSecrets",
    "automountServiceAccountToken",
)

# The provider saves a body in the state even if the update failed, and then looks for drift only in the
# fields that the live object has. An annotation whose key changes with the body makes it retry.
_REVISION = ("kube-addons/revision-", fn.substr(fn.sha256(EACH_VALUE), 0, 10), ": applied")
_BODY = with_annotations(EACH_VALUE, [_REVISION])

_CLUSTER_ROLE_KEY = "rbac.authorization.k8s.io/ClusterRole/"
_AGGREGATES = r'\bclusterRoleSelectors"?:'

# The provider keeps two digests of every field that it watches for drift, and Terraform rewrites the whole
# state after each object. Watching schemas would double the size of the state and the time of an apply.
_CRD_SCHEMAS = [f"spec.versions.{index}.schema" for index in range(2)]


def apply(
    bundle: Bundle,
    *,
    after: Sequence[ITerraformDependable] = (),
    wait: bool = True,
    ignore_fields: Sequence[str] = (),
    create_only: bool = False,
) -> list[ITerraformDependable]:
    """One ``kubectl_manifest`` per stage, each after the ones before it; a destroy runs in reverse."""
    checks.flag("wait", wait)
    checks.sequence("ignore_fields", ignore_fields)
    site, objects = bundle.site, bundle.reference()
    key, body = variable("key"), variable("body")
    stages = site.local(f"{bundle.id}_stages", For(key, in_=fn.keys(objects)).to_map(key, stages_in_terraform(key)))
    provider = site.cluster.provider("kubectl")
    resources: list[ITerraformDependable] = []
    for stage in STAGES:
        if stage not in bundle.stages:
            if stage in bundle.may_drop:
                site.forget("kubectl_manifest", f"{bundle.id}_{stage}")
            continue
        wait_for = _wait_for(site, stage, wait)
        hidden, ignored = hidden_fields(stage, bundle), _ignored_fields(site, stage, ignore_fields)
        in_stage = For(key, body, in_=objects, where=stages.at(key).attr(stage).differs_from(None)).to_map(key, body)
        manifest = Manifest(
            # In a local, because Terraform evaluates for_each again for every instance.
            for_each=site.local(f"{bundle.id}_{stage}", in_stage),
            yaml_body=_BODY,
            server_side_apply=True,
            force_conflicts=True,
            # Each add-on has its own, so that two can share a namespace or CRD.
            field_manager=template(f"kube-addons/{site.name}"),
            validate_schema=False,
            wait_for_rollout=False,
            sensitive_fields=hidden,
            ignore_fields=ignored or None,
            wait_for=wait_for,
            lifecycle={"ignore_changes": ["yaml_body"]} if create_only else None,
        )
        before = [*site.depends_on, *bundle.checks, *after, *resources]
        manifest = _with_removal(manifest, stage, site.removal)
        resources.append(site.declare(f"{bundle.id}_{stage}", manifest, provider=provider, depends_on=before))
    return resources


def _wait_for(site: AddonSite, stage: str, wait: bool) -> Mapping[str, object] | None:
    if stage == "crds":
        return {"condition": [{"type": "Established", "status": "True"}]}
    return wait_for_rollout(site) if stage == "workloads" and wait else None


def _with_removal(manifest: Manifest, stage: str, removal: RemovalPolicy) -> Manifest:
    """``apply_only`` has the provider forget an object and not delete it. ``wait`` has it wait until one is gone."""
    retain = removal is RemovalPolicy.RETAIN
    if stage == "config":
        return replace(manifest, apply_only=retain and fn.startswith(EACH_KEY, "core/PersistentVolume"))
    if stage == "workloads":
        # Waiting for the Pods to go means that no controller sees what is deleted after it.
        return replace(manifest, wait=True)
    return replace(manifest, apply_only=True) if retain else replace(manifest, wait=True, delete_cascade="Background")


def _ignored_fields(site: AddonSite, stage: str, fields: Sequence[str]) -> list[Template] | Expr:
    if stage != "config":
        return [template(field) for field in (*fields, *(_CRD_SCHEMAS if stage == "crds" else ()))]
    # A controller fills an aggregated role, which many manifests give as `rules: []`.
    given = [site.expression(field) for field in fields]
    usual = fn.tolist(given) if given else None
    of_role = choose(matches(_AGGREGATES, EACH_VALUE), fn.tolist(fn.concat(given, ["rules"])), usual)
    return choose(fn.startswith(EACH_KEY, _CLUSTER_ROLE_KEY), of_role, usual)
