"""Sees to it that Flux's branch exists.

The provider's ``github_branch`` deletes its branch on destroy, and has no setting against that. So a new
repository gets its first branch renamed, and in an existing one the resource is taken out of the state again.
"""

from kube_addons_providers import github
from kube_addons_providers.arguments import Lifecycle
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.github_lookups import DataBranch

from ...._terraform.blocks import bare_reference, reference
from ...._terraform.expressions import SELF, Expr, choose
from ...._terraform.memory import remembered
from ...._terraform.specs import Block, Dependencies
from ...._terraform.templates import condition
from .session import Session

# No GitHub account has a dot in its name.
_NO_OWNER = "kube-addons.none"


def name_first_branch(session: Session, repository: Expr, is_unused: Expr) -> None:
    """Only on the first deploy: later on, others may follow that branch, and a missing one stops the plan."""
    owner = session.owner
    first = owner.declare("first_branch", remembered(session.branch))
    is_first = reference(first).attr("input").equals(owner.expression(session.repository.branch))
    is_missing = _is_missing(_look_up(session, after=session.done))
    may_rename = condition(
        ~is_missing | (is_first & is_unused), session.lacks_branch(session.repository.branch, "Push it first.")
    )
    branch_name = owner.declare("branch_name", TerraformData(input=session.branch))
    default = owner.add(
        github.BranchDefault,
        "default_branch",
        provider=session.provider,
        repository=repository.attr("name"),
        branch=session.branch,
    )
    default.more["rename"] = is_missing
    lifecycle = {
        "ignore_changes": ["rename", "branch"],
        "replace_triggered_by": [bare_reference(branch_name)],
        "precondition": [may_rename],
    }
    default.more["lifecycle"] = lifecycle
    session.steps.append(default)


def create_branch(session: Session, source_branch: Expr) -> None:
    """Makes the branch if it is missing, and never deletes it.

    Once the branch exists, the resource's own provider looks under an owner that does not. The refresh finds
    nothing there and drops the resource from the state. Only ``organization`` wins over GITHUB_OWNER.
    """
    is_missing = _is_missing(_look_up(session, after=()))
    account = choose(is_missing, session.owner.expression(session.repository.owner), _NO_OWNER)
    branch = session.owner.add(
        github.Branch,
        "new_branch",
        provider=session.new_provider("github_branch", organization=account),
        depends_on=session.done,
        repository=session.name,
        branch=session.branch,
        source_branch=source_branch,
    )
    branch.more["count"] = choose(is_missing, 1, 0)
    branch.more["lifecycle.prevent_destroy"] = True
    session.steps.append(branch)


def expect_branch(session: Session) -> None:
    if session.repository.provider is None:
        # A branch that the last deploy made is still in the state, and letting go of it takes its provider.
        session.owner.forget("github_branch", "new_branch")
        session.new_provider("github_branch", owner=session.account)
    if session.repository.commit:
        message = session.lacks_branch(session.repository.branch, "Push it, or pass create_branch=True.")
        exists = condition(SELF.attr("sha").differs_from(None), message)
        session.steps.append(_look_up(session, after=session.done, lifecycle={"postcondition": [exists]}))


def _look_up(session: Session, *, after: Dependencies, lifecycle: Lifecycle | None = None) -> Block:
    repository, branch = map(session.owner.through_local, (session.repository.name, session.repository.branch))
    return session.look_up("branch", DataBranch(repository=repository, branch=branch, lifecycle=lifecycle), after=after)


def _is_missing(lookup: Block) -> Expr:
    return reference(lookup).attr("sha").equals(None)
