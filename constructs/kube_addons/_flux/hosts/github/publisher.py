"""The GitHub side of Flux: repository, branch, deploy key and commits."""

import os
from collections.abc import Mapping
from typing import cast

from kube_addons_providers import github
from kube_addons_providers.builtin import TerraformData
from kube_addons_providers.framework import ITerraformDependable, TerraformProvider
from kube_addons_providers.github_lookups import DataBranch, DataRepository, DataRepositoryFile

from ...._kube.addon import AddonSite
from ...._options.errors import ConfigError
from ...._options.tokens import is_token
from ...._terraform.site import shared
from ...._terraform.templates import condition, interpolate, optional_template, template
from ... import guards
from ...files import COMPONENTS_FILE, FILE_IDS, KUSTOMIZATION_FILE, SYNC_FILE
from .deploy_key import import_if_lost
from .options import GitHubRepository

PROVIDER_VERSIONS = ">= 5.45.0, < 6.10.0"

# No GitHub account has a dot in its name.
_NO_OWNER = "kube-addons.none"

# Whatever the user sets on GitHub stands.
_UNMANAGED = """
    allow_auto_merge allow_merge_commit allow_rebase_merge allow_squash_merge allow_update_branch auto_init
    delete_branch_on_merge description gitignore_template has_discussions has_downloads has_issues has_projects
    has_wiki homepage_url is_template license_template merge_commit_message merge_commit_title pages
    security_and_analysis squash_merge_commit_message squash_merge_commit_title template topics
    vulnerability_alerts web_commit_signoff_required
"""


class GitHubSide:
    """Each step waits for the one before, since GitHub refuses commits that overlap."""

    def __init__(self, site: AddonSite, repository: GitHubRepository) -> None:
        self._site = site
        self._repository = repository
        self._full_name = f"{repository.owner}/{repository.name}"
        self._name, self._branch = template(repository.name), template(repository.branch)
        self._provider = repository.provider or self._own_provider()
        version = "terraform.required_providers.github.version"
        shared(site.stack, version, lambda: site.stack.add_override(version, PROVIDER_VERSIONS))
        # Shared by the clusters of a stack that use this repository.
        self._steps: list[ITerraformDependable] = shared(site.stack, f"steps {self._identity}", list)
        if repository.create:
            self._create_repository()
        else:
            self._find_repository()

    @property
    def _identity(self) -> str:
        return f"{self._repository._web_url}/{self._full_name}".lower()

    @property
    def done(self) -> list[ITerraformDependable]:
        return [*self._site.depends_on, *self._steps[-1:]]

    def _own_provider(self) -> TerraformProvider:
        repository = self._repository
        for variable in ("GITHUB_ORGANIZATION", "GITHUB_OWNER"):
            ambient = os.environ.get(variable) or repository.owner
            if ambient.lower() != repository.owner.lower() and not is_token(repository.owner):
                raise ConfigError(f"{variable} is {ambient!r} and would override owner={repository.owner!r}; unset it.")
        if repository.token is not None:
            self._site.warn_if_plain("the repository's token", repository.token)
        return self._new_provider("github", owner=template(repository.owner))

    def _new_provider(self, id: str, *, owner: str | None = None, organization: str | None = None) -> TerraformProvider:
        repository = self._repository
        api = f"{repository._web_url}/" if repository._is_enterprise else "https://api.github.com/"
        return github.GithubProvider(
            self._site.construct,
            id,
            alias=self._site.name_of(id),
            owner=owner,
            organization=organization,
            base_url=repository.base_url and template(api),
            token=optional_template(repository.token),
        )

    def _owner_check(self) -> dict[str, str]:
        owner = self._site.expression(self._repository.owner)
        return condition(
            f'try(lower(split("/", self.full_name)[0]) == lower({owner}), false)',
            f"GitHub has no repository {template(self._full_name)} for these credentials. Check GITHUB_TOKEN, "
            "unset GITHUB_OWNER and GITHUB_ORGANIZATION, or pass create=True.",
        )

    def _create_repository(self) -> None:
        site, repository = self._site, self._repository
        creator = shared(site.app, f"creator {self._identity}", lambda: site.path)
        if creator != site.path:
            raise ConfigError(f"{creator} creates {self._full_name} already; pass create=False here.")
        description = f"Flux repository, made by kube-addons for {site.path}"
        created = site.add(
            github.Repository,
            "repository",
            provider=self._provider,
            depends_on=self.done,
            name=self._name,
            description=template(description),
            visibility=template(repository.visibility),
            auto_init=True,
            archived=False,
            archive_on_destroy=True,
        )
        created.add_override(
            "lifecycle", {"ignore_changes": _UNMANAGED.split(), "postcondition": [self._owner_check()]}
        )
        self._steps.append(created)
        is_unused = "true"
        if not is_token(self._full_name):
            # A destroy archives the repository. The next deploy knows it by its description and takes it back.
            site.declare(DataRepository, "earlier", provider=self._provider, name=self._name)
            earlier = f"data.github_repository.{site.name_of('earlier')}"
            is_unused = f"{earlier}.archived != true"
            site.blocks.imports.append(
                {
                    "for_each": interpolate(
                        f'toset({earlier}.description == {site.expression(description)} ? ["ours"] : [])'
                    ),
                    "to": f"github_repository.{site.name_of('repository')}",
                    "id": self._name,
                    "provider": self._provider.fqn,
                }
            )
        self._set_default_branch(is_unused)

    def _set_default_branch(self, is_unused: str) -> None:
        """Renames a new repository's first branch, since a destroy would delete a ``github_branch``.

        Only ever at first: later, others may follow that branch.
        """
        site = self._site
        site.declare(TerraformData, "first_branch", input=self._branch, lifecycle={"ignore_changes": ["input"]})
        is_first = f"terraform_data.{site.name_of('first_branch')}.input == {site.expression(self._repository.branch)}"
        is_missing = f"{self._look_up_branch('branch', self.done)} == null"
        may_rename = condition(
            f"!({is_missing}) || ({is_first} && {is_unused})",
            f"{template(self._full_name)} has no branch {self._branch}. Push it first.",
        )
        site.declare(TerraformData, "branch_name", input=self._branch)
        default = site.add(
            github.BranchDefault,
            "default_branch",
            provider=self._provider,
            repository=interpolate(f"github_repository.{site.name_of('repository')}.name"),
            branch=self._branch,
        )
        default.add_override("rename", interpolate(is_missing))
        trigger = f"terraform_data.{site.name_of('branch_name')}"
        default.add_override(
            "lifecycle",
            {"ignore_changes": ["rename", "branch"], "replace_triggered_by": [trigger], "precondition": [may_rename]},
        )
        self._steps.append(default)

    def _look_up_branch(self, id: str, after: list[ITerraformDependable]) -> str:
        """An expression for the branch's commit, which is null if there is no such branch."""
        self._site.declare(
            DataBranch,
            id,
            provider=self._provider,
            depends_on=after,
            repository=self._site.undeferred(self._repository.name),
            branch=self._site.undeferred(self._repository.branch),
        )
        return f"data.github_branch.{self._site.name_of(id)}.sha"

    def _find_repository(self) -> None:
        site, repository = self._site, self._repository
        site.forget("github_repository", "repository")
        site.forget("github_branch_default", "default_branch")
        expected = {"owner": template(repository.owner), "name": self._name}
        site.expects["repositories"] = [expected if repository._makes_branch else {**expected, "branch": self._branch}]
        found = site.declare(
            DataRepository,
            "existing",
            provider=self._provider,
            depends_on=self.done,
            name=self._name,
            lifecycle={"postcondition": [self._owner_check()]},
        )
        self._steps.append(found)
        if repository._makes_branch:
            self._create_branch(interpolate(f"data.github_repository.{site.name_of('existing')}.default_branch"))
            return
        if repository.provider is None:
            # The state has the branch until the deploy after the one that made it.
            site.forget("github_branch", "new_branch")
            self._new_provider("github_branch", owner=template(repository.owner))
        if repository.commit:
            self._look_up_branch("branch", self.done)
            message = f"{template(self._full_name)} has no branch {self._branch}. Push it, or pass create_branch=True."
            branch = cast(DataBranch, site.elements["branch"])
            branch.body["lifecycle"] = {"postcondition": [condition("self.sha != null", message)]}
            self._steps.append(branch)

    def _create_branch(self, source_branch: str) -> None:
        """Makes the branch if it is missing, and never deletes it.

        A ``github_branch`` deletes its branch on destroy and has no setting against that. So once the branch
        exists, its provider looks under an owner that does not: the refresh finds nothing there and drops
        the resource from the state. Only ``organization`` wins over GITHUB_OWNER.
        """
        missing = f"{self._look_up_branch('branch', [])} == null"
        owner = self._site.expression(self._repository.owner)
        provider = self._new_provider("github_branch", organization=interpolate(f'{missing} ? {owner} : "{_NO_OWNER}"'))
        branch = self._site.add(
            github.Branch,
            "new_branch",
            provider=provider,
            depends_on=self.done,
            repository=self._name,
            branch=self._branch,
            source_branch=source_branch,
        )
        branch.add_override("count", interpolate(f"{missing} ? 1 : 0"))
        branch.add_override("lifecycle.prevent_destroy", True)
        self._steps.append(branch)

    def add_deploy_key(self, public_key: str, *, title: str, writable: bool) -> None:
        repository = self._repository
        if repository.deploy_key_writable is not None:
            writable = repository.deploy_key_writable
        title = repository.deploy_key_title or title
        attempt = import_if_lost(
            self._site, self._provider, repository=repository.name, public_key=public_key, title=title, after=self.done
        )
        deploy_key = self._site.add(
            github.RepositoryDeployKey,
            "deploy_key",
            provider=self._provider,
            depends_on=[*self.done, attempt],
            repository=self._name,
            title=template(title),
            key=public_key,
            read_only=not writable,
        )
        if repository.deploy_key_title is None:
            # A new title replaces the key, which a rename is not worth.
            deploy_key.add_override("lifecycle.ignore_changes", ["title"])
        self._steps.append(deploy_key)

    def commit(self, folder: str, files: Mapping[str, str], checks: list[ITerraformDependable], *, guard: bool) -> None:
        """Commit ``files``, a name to an expression each. ``guard`` spares a customised kustomization.yaml."""
        site, repository = self._site, self._repository
        if not repository.commit:
            for id in FILE_IDS.values():
                site.forget("github_repository_file", id)
            return
        conditions = guards.nothing_sensitive(files)
        for name, id in ((COMPONENTS_FILE, "current_components"), (SYNC_FILE, "current_sync")):
            path = f"{folder}/{name}"
            current = self._current_content(id, path)
            conditions.append(guards.nothing_lasting_pruned(site, name, template(path), current, files[name]))
        if guard:
            path = f"{folder}/{KUSTOMIZATION_FILE}"
            current = self._current_content("current_kustomization", path)
            conditions.append(guards.kustomization_is_plain(template(path), current))
        for name, content in files.items():
            file = site.add(
                github.RepositoryFile,
                FILE_IDS[name],
                provider=self._provider,
                depends_on=[*self.done, *checks],
                repository=self._name,
                branch=self._branch,
                file=template(f"{folder}/{name}"),
                # The plan shows each object already, and this file runs to thousands of lines.
                content=interpolate(f"sensitive({content})" if name == COMPONENTS_FILE else content),
                overwrite_on_create=True,
                commit_author=optional_template(repository.commit_author),
                commit_email=optional_template(repository.commit_email),
                commit_message=optional_template(repository.commit_message),
            )
            if name == COMPONENTS_FILE:
                file.add_override("lifecycle.precondition", conditions)
            self._steps.append(file)

    def _current_content(self, id: str, path: str) -> str:
        """An expression for a file as it is in the repository, which is null if there is none."""
        self._site.declare(
            DataRepositoryFile,
            id,
            provider=self._provider,
            depends_on=self.done,
            repository=self._name,
            branch=self._branch,
            file=template(path),
        )
        return f"data.github_repository_file.{self._site.name_of(id)}.content"
