"""Applies a bundle to the cluster, stage by stage."""

import re
from collections.abc import Callable, Sequence

from kube_addons_providers.arguments import Lifecycle
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.elements import Element
from kube_addons_providers.framework import ITerraformDependable
from kube_addons_providers.kubectl import Manifest

from .._options import checks
from .._terraform.expressions import EACH_KEY, EACH_VALUE, Expr, For, choose, fn, literal, matches, string, variable
from .._terraform.site import Dependencies, bare_reference
from .._terraform.templates import Template, template
from .addon_site import AddonSite
from .body import applied_body
from .bundle import Bundle
from .deletion import ONE_VERSION, declare_deleters, with_deletion
from .download.limits import decoded
from .guards.records import field_manager
from .headers import TTL_FIELD
from .identity import SHAREABLE_STAGES, STAGES
from .plan_output import hidden_fields
from .removal import RemovalPolicy
from .source import ManifestSource
from .stubs import declare_stub, namespace_of, stub, those
from .waits import await_crds, await_rollouts, own_crd_wait
from .write_only.write import write_secrets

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

# A change of any of these would apply the object's first text again.
_ALL_THAT_APPLIES = ["yaml_body", "field_manager", "override_namespace", "sensitive_fields", "wait_for"]

_CLUSTER_ROLE_KEY = "rbac.authorization.k8s.io/ClusterRole/"
_AGGREGATES = r'\bclusterRoleSelectors"?:'

# The provider keeps two digests of every field that it watches for drift, and Terraform rewrites the whole
# state after each object. Watching schemas would double the size of the state and the time of an apply.
_CRD_SCHEMAS = [f"spec.versions.{index}.schema" for index in range(2)]


def apply(
    bundle: Bundle,
    *,
    after: Dependencies = (),
    wait: bool = True,
    ignore_fields: Sequence[str] = (),
    create_as: str | None = None,
    then: Callable[[Bundle, str, Element], Sequence[Element]] = lambda bundle, stage, applier: (),
) -> list[ITerraformDependable]:
    """One ``kubectl_manifest`` per stage, each after the ones before it; a destroy runs in reverse.

    With ``create_as``, Terraform makes each object under that field manager, and never updates it.
    ``then`` declares what has to follow each stage's apply, ahead of its waits.
    """
    checks.flag("wait", wait)
    checks.sequence("ignore_fields", ignore_fields)
    site = bundle.site
    resources: list[ITerraformDependable] = []
    for stage in STAGES:
        id = f"{bundle.id}_{stage}"
        if stage not in bundle.stages:
            if stage in bundle.may_drop:
                site.forget("kubectl_manifest", id)
                site.forget("kubectl_manifest", f"{id}_deletion")
            continue
        before = [site.guards.gate, *site.depends_on, *bundle.checks, *after, *resources]
        if stage == "config" and bundle.may_have(stage, lambda _, header: "account" in header):
            before.append(declare_stub(site, f"{id}_accounts", stub(_accounts_with_tokens(bundle.facts)), before))
        manifest = _applier(bundle, stage, ignore_fields, create_as)
        applier = site.declare(id, manifest, provider=site.cluster.provider("kubectl"), depends_on=before)
        applied = [applier, *then(bundle, stage, applier)]
        if stage == "config" and bundle.write_only:
            applied.append(write_secrets(site, id, bundle.write_only, bundle.facts, applier))
        resources += [*applied, *_deleters(bundle, stage, applier), *_waits(bundle, stage, applied, wait)]
        if site.enabled and stage not in SHAREABLE_STAGES:
            site.guards.marks.add(applier)
    return resources


def apply_source(
    site: AddonSite,
    source: ManifestSource,
    *,
    namespace: str | None,
    after: Dependencies = (),
    wait: bool,
    ignore_fields: Sequence[str],
) -> None:
    """The user's own objects. ``namespace`` is for those that name none."""
    if namespace is not None:
        checks.dns_label("namespace", namespace)
    bundle = Bundle(site, "apply").add_source(source, namespace=namespace)
    apply(bundle, after=after, wait=wait, ignore_fields=ignore_fields)


def _applier(bundle: Bundle, stage: str, ignore_fields: Sequence[str], create_as: str | None) -> Manifest:
    site, id, fact = bundle.site, f"{bundle.id}_{stage}", bundle.facts.at(EACH_KEY)
    key, item = variable("key"), variable("fact")
    in_stage = For(key, item, in_=bundle.facts, where=item.attr("stage").equals(stage))
    # In a local, because Terraform evaluates for_each again for every instance.
    bodies = site.local(id, in_stage.to_map(key, bundle.reference().at(item.attr("id"))))
    lifecycle: Lifecycle = {"ignore_changes": _ALL_THAT_APPLIES} if create_as else {}
    if stage == "workloads" and bundle.may_have(stage, lambda _, header: "expires" in header):
        lifecycle["replace_triggered_by"] = [_job_change(site, id, bodies, fact)]
    manifest = Manifest(
        for_each=bodies,
        yaml_body=applied_body(fact, marked=stage not in SHAREABLE_STAGES),
        override_namespace=namespace_of(fact),
        server_side_apply=True,
        force_conflicts=True,
        field_manager=template(create_as) if create_as else _manager(site, fact),
        validate_schema=False,
        wait_for_rollout=False,
        sensitive_fields=hidden_fields(stage, bundle),
        ignore_fields=_ignored_fields(bundle, stage, ignore_fields) or None,
        dynamic=own_crd_wait(site, fact) if stage == "crds" else None,
        lifecycle=lifecycle or None,
    )
    return with_deletion(manifest, site, stage, fact)


def _manager(site: AddonSite, fact: Expr) -> Expr:
    """An object that has moved keeps its former add-on's manager, unless that add-on may declare it too."""
    return choose(fn.contains(site.guards.shared, fact.attr("id")), field_manager(site), fact.attr("manager"))


def _deleters(bundle: Bundle, stage: str, applier: Element) -> list[Element]:
    if stage in SHAREABLE_STAGES or not bundle.may_have(stage, lambda key, _: not re.match(ONE_VERSION, key)):
        return []
    return [declare_deleters(bundle.site, f"{bundle.id}_{stage}", stage, bundle.facts, applier)]


def _waits(bundle: Bundle, stage: str, applied: Sequence[Element], wait: bool) -> list[Element]:
    site, id = bundle.site, f"{bundle.id}_{stage}"
    if stage == "workloads" and wait:
        # The second changes when drift is repaired.
        changes = [
            template(bare_reference(applied[0]), f"[each.key].{name}") for name in ("yaml_body", "yaml_incluster")
        ]
        return await_rollouts(site, id, bundle.facts, applied, changes)
    may_go = site.removal is RemovalPolicy.DESTROY or bundle.may_have(stage, lambda _, header: "removal" in header)
    return await_crds(site, id, bundle.facts, applied) if stage == "crds" and may_go else []


def _accounts_with_tokens(facts: Expr) -> Expr:
    """They are made ahead of their stage, since Kubernetes deletes a token whose account does not exist."""
    token = variable("token")
    account = token.attr("account")
    key = string(fn.replace(token.attr("id"), "/^core.Secret(/(?:.*/)?)[^/]+$/", "core/ServiceAccount$1"), account)
    keys = For(token, in_=facts, where=fn.try_(account, "").differs_from("")).to_list(key)
    return those(facts, lambda fact: fn.contains(keys, fact.attr("id")))


def _job_change(site: AddonSite, id: str, bodies: Expr, fact: Expr) -> Template:
    """A Job that asked to delete itself is replaced when its spec changes, and so runs once more."""
    site.helpers.add(f"{id}_runs")
    # A conditional would make this sensitive for any workload that is, and so change it and replace that workload.
    text = literal(["", EACH_VALUE]).at(choose(fn.try_(fact.attr("expires"), False), 1, 0))
    # Not of the text, which differs between a download and a vendored copy of it.
    digest = fn.try_(fn.sha256(fn.jsonencode(fn.merge(decoded(text).attr("spec"), {TTL_FIELD: None}))), "")
    return template(
        bare_reference(site.declare(f"{id}_runs", TerraformData(for_each=bodies, input=digest))), "[each.key]"
    )


def _ignored_fields(bundle: Bundle, stage: str, fields: Sequence[str]) -> list[Template] | Expr:
    if stage != "config":
        return [template(field) for field in (*fields, *(_CRD_SCHEMAS if stage == "crds" else ()))]
    # A controller fills an aggregated role, which many manifests give as `rules: []`.
    given = [bundle.site.expression(field) for field in fields]
    usual = fn.tolist(given) if given else None
    placeholders = {
        template(identity): [template(f"data.{key}") for key in secret.placeholders]
        for identity, secret in bundle.write_only.items()
        if secret.placeholders
    }
    if placeholders:
        of_secret = bundle.site.local(f"{bundle.id}_placeholders", placeholders).at(EACH_KEY)
        usual = fn.try_(fn.tolist(fn.concat(given, of_secret)), usual)
    of_role = choose(matches(_AGGREGATES, EACH_VALUE), fn.tolist(fn.concat(given, ["rules"])), usual)
    return choose(fn.startswith(EACH_KEY, _CLUSTER_ROLE_KEY), of_role, usual)
