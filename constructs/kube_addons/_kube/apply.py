"""Applies a bundle to the cluster, stage by stage."""

from collections.abc import Sequence
from typing import Any

from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.kubectl import Manifest

from .._options import checks
from .._terraform.templates import LONGEST_DIFF, interpolate, quote, template
from .addon import AddonSite
from .bundle import Bundle
from .download.fetch import with_annotations
from .objects import SECRET_KEY, STAGE_OF_KEY, STAGES
from .removal import RemovalPolicy
from .rollout import ROLLED_OUT, wait_for_rollout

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
_REVISION = {"kube-addons/revision-${substr(sha256(each.value), 0, 10)}": "applied"}
_BODY = interpolate(with_annotations("each.value", _REVISION))
_TOP_FIELDS = r'regexall("\\n([A-Za-z]+):", each.value)'
_CLUSTER_ROLE_KEY = quote("rbac.authorization.k8s.io/ClusterRole/")
_AGGREGATES = quote(r'\bclusterRoleSelectors"?:')
_STAGE = f"regex({quote(STAGE_OF_KEY)}, key)"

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
    stages = site.local(f"{bundle.id}_stages", interpolate(f"{{for key in keys({objects}) : key => {_STAGE}}}"))
    provider = site.cluster.provider("kubectl")
    resources: list[ITerraformDependable] = []
    for stage in STAGES:
        if stage not in bundle.stages:
            if stage in bundle.may_drop:
                site.forget("kubectl_manifest", f"{bundle.id}_{stage}")
            continue
        arguments = _stage_arguments(site, stage, wait)
        arguments["sensitive_fields"] = _hidden_fields(stage, bundle)
        if ignored := _ignored_fields(site, stage, ignore_fields):
            arguments["ignore_fields"] = ignored
        if create_only:
            arguments["lifecycle"] = {"ignore_changes": ["yaml_body"]}
        # In a local, because Terraform evaluates for_each again for every instance.
        in_stage = f"{{for key, body in {objects} : key => body if {stages}[key].{stage} != null}}"
        resources.append(
            site.declare(
                Manifest,
                f"{bundle.id}_{stage}",
                provider=provider,
                depends_on=[*site.depends_on, *bundle.checks, *after, *resources],
                for_each=interpolate(site.local(f"{bundle.id}_{stage}", interpolate(in_stage))),
                yaml_body=_BODY,
                server_side_apply=True,
                force_conflicts=True,
                # Its own for each add-on, so that two can share a namespace or CRD.
                field_manager=f"kube-addons/{site.name}",
                validate_schema=False,
                wait_for_rollout=False,
                **arguments,
            )
        )
    return resources


def _stage_arguments(site: AddonSite, stage: str, wait: bool) -> dict[str, Any]:
    retain = site.removal is RemovalPolicy.RETAIN
    if stage == "config":
        return {"apply_only": retain and interpolate('startswith(each.key, "core/PersistentVolume")')}
    if stage == "workloads":
        # Waiting for the Pods to go means that no controller sees what is deleted after it.
        return {"wait": True, **({"wait_for": wait_for_rollout(site.local("rolled_out", ROLLED_OUT))} if wait else {})}
    arguments: dict[str, Any] = {"apply_only": True} if retain else {"wait": True, "delete_cascade": "Background"}
    if stage == "crds":
        arguments["wait_for"] = {"condition": [{"type": "Established", "status": "True"}]}
    return arguments


def _ignored_fields(site: AddonSite, stage: str, fields: Sequence[str]) -> list[str] | str:
    if stage != "config":
        return [template(field) for field in (*fields, *(_CRD_SCHEMAS if stage == "crds" else ()))]
    # A controller fills an aggregated role, which many manifests give as `rules: []`.
    given = f"[{', '.join(map(site.expression, fields))}]"
    usual = f"tolist({given})" if fields else "null"
    role = f'can(regex({_AGGREGATES}, each.value)) ? tolist(concat({given}, ["rules"])) : {usual}'
    return interpolate(f"startswith(each.key, {_CLUSTER_ROLE_KEY}) ? ({role}) : {usual}")


def _hidden_fields(stage: str, bundle: Bundle) -> str:
    """The provider prints each object in the plan, and does not know which of its values are sensitive."""
    if stage == "crds":
        # No secret, but thousands of lines each.
        return interpolate('["metadata", "spec"]')
    hidden = "null"
    if bundle.boilerplate:
        table = bundle.site.local(f"{bundle.id}_boilerplate", bundle.boilerplate)
        hidden = f"try(tolist({table}[each.key]), null)"
    if bundle.token_fields:
        fields = ", ".join(map(quote, sorted({"metadata", *bundle.token_fields})))
        hidden = f"(issensitive(each.value) ? [{fields}] : {hidden})"
    # The pattern finds no field in JSON, nor a quoted one, and these hold most bulk and every token.
    certain = ", ".join(map(quote, sorted({"metadata", "spec", "data", *bundle.token_fields})))
    hidden = f"(length(each.value) > {LONGEST_DIFF} ? distinct(flatten([{certain}, {_TOP_FIELDS}])) : {hidden})"
    if stage == "config":
        hidden = f'startswith(each.key, {quote(SECRET_KEY)}) ? ["data", "stringData", "metadata"] : {hidden}'
    return interpolate(hidden)
