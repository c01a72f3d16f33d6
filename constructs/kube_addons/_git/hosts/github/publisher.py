"""The Publisher of a repository on GitHub."""

from kube_addons_providers import github
from kube_addons_providers.arguments import Condition
from kube_addons_providers.github_lookups import DataRepositoryFile
from kube_addons_providers.values import Value

from ...._apply.owner import Owner
from ...._terraform.blocks import reference
from ...._terraform.expressions import Expr
from ...._terraform.specs import Dependencies
from ...._terraform.templates import optional_template, template
from .deploy_key import add_deploy_key
from .options import GitHubRepository
from .repository import create_repository, find_repository
from .session import Session


class GitHubPublisher:
    def __init__(self, owner: Owner, repository: GitHubRepository) -> None:
        self._session = Session(owner, repository)
        (create_repository if repository.create else find_repository)(self._session)

    @property
    def done(self) -> Dependencies:
        return self._session.done

    def add_deploy_key(self, public_key: str, *, title: str, writable: bool, is_generated: bool) -> None:
        add_deploy_key(self._session, public_key, title=title, writable=writable)

    def read_file(self, id: str, path: str) -> Expr:
        session = self._session
        lookup = DataRepositoryFile(repository=session.name, branch=session.branch, file=template(path))
        return reference(session.look_up(id, lookup, after=session.done)).attr("content")

    def commit_file(
        self,
        id: str,
        path: Value,
        content: Expr,
        *,
        after: Dependencies,
        only_if: list[Condition],
        for_each: Expr | None = None,
    ) -> None:
        session, repository = self._session, self._session.repository
        file = session.owner.add(
            github.RepositoryFile,
            id,
            provider=session.provider,
            depends_on=[*session.done, *after],
            repository=session.name,
            branch=session.branch,
            file=path,
            content=content,
            overwrite_on_create=True,
            commit_author=optional_template(repository.commit_author),
            commit_email=optional_template(repository.commit_email),
            commit_message=optional_template(repository.commit_message),
        )
        if for_each is not None:
            file.more["for_each"] = for_each
        if only_if:
            file.more["lifecycle.precondition"] = only_if
        session.steps.append(file)

    def step_aside(self) -> None:
        self._session.steps.pop()

    def forget_deploy_key(self) -> None:
        self._session.owner.forget("github_repository_deploy_key", "deploy_key")

    def forget_file(self, id: str) -> None:
        self._session.owner.forget("github_repository_file", id)
