"""The deploy key, and the way back from an interrupted apply.

If Terraform is killed after GitHub has accepted the key, the state never records it. Each later apply would then
fail, since GitHub refuses the same key twice. So a plan lists the repository's keys, and imports ours if it is there.
"""

from kube_addons_providers import github
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.github_lookups import DataDeployKeys, DataRepository

from ...._options.tokens import is_token
from ...._terraform.blocks import reference
from ...._terraform.expressions import EACH_KEY, Expr, For, fn, variable
from ...._terraform.memory import PLAN_TIME
from ...._terraform.specs import Block
from ...._terraform.templates import template
from .session import Session


def add_deploy_key(session: Session, public_key: str, *, title: str, writable: bool) -> None:
    repository = session.repository
    title = repository.deploy_key_title or title
    attempt = _record_attempt(session, public_key, title)
    deploy_key = session.owner.add(
        github.RepositoryDeployKey,
        "deploy_key",
        provider=session.provider,
        depends_on=[*session.done, attempt],
        repository=session.name,
        title=template(title),
        key=template(public_key),
        read_only=not (writable if repository.deploy_key_writable is None else repository.deploy_key_writable),
    )
    if repository.deploy_key_title is None:
        # A new title replaces the key, which a rename is not worth.
        deploy_key.more["lifecycle.ignore_changes"] = ["title"]
    _import_if_lost(session, deploy_key, reference(attempt), public_key, title)
    session.steps.append(deploy_key)


def _record_attempt(session: Session, public_key: str, title: str) -> Block:
    """A record of when Terraform first set out to add this key. It is in the state before the key is added."""
    identity = (session.repository.name, public_key, title if is_token(title) else "")
    record = TerraformData(
        # Before the first apply, a resource with a count reads as an empty list, and one without as unknown.
        count=1,
        input=PLAN_TIME,
        triggers_replace=list(map(template, identity)),
        lifecycle={"ignore_changes": ["input"]},
    )
    return session.owner.declare("deploy_key_attempt", record, depends_on=session.done)


def _import_if_lost(session: Session, deploy_key: Block, attempt: Expr, public_key: str, title: str) -> None:
    owner, repository = session.owner, session.owner.through_local(session.repository.name)
    # An import fails the plan if the key or title is not known yet, and Terraform cannot ask whether it is. But a
    # record from an earlier plan shows that both are: if either were unknown, this plan would replace the record.
    earlier_attempts = fn.length(fn.setsubtract(attempt.splat("input"), [PLAN_TIME]))
    # Listing the keys of a deleted repository would fail the plan that makes it again, so it is looked up first.
    keyed = reference(session.look_up("keyed", DataRepository(count=earlier_attempts, name=repository)))
    repositories = fn.length(fn.compact(keyed.splat("full_name")))
    listed = reference(session.look_up("listed", DataDeployKeys(count=repositories, repository=repository)))
    found = variable("found")
    # With another title, the key belongs to a cluster that shares it.
    is_ours = found.attr("key").equals(fn.trimspace(owner.expression(public_key)))
    is_ours &= found.attr("title").equals(owner.expression(title))
    ids = For(found, in_=fn.flatten(listed.splat("keys")), where=is_ours).to_list(fn.tostring(found.attr("id")))
    owner.adopt(deploy_key, template(repository, ":", EACH_KEY), session.provider, for_each=fn.toset(ids))
