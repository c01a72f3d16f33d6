"""GitHub as a host. It loads the prebuilt provider only when it has something to declare."""

from urllib.parse import urlsplit

from ...._kube.addon import AddonSite
from ..host import Publisher
from .options import GitHubRepository, check_repository, enterprise_url


class GitHubHost:
    def __init__(self, repository: GitHubRepository) -> None:
        check_repository(repository)
        self._repository = repository
        self.branch, self.known_hosts, self.commits = repository.branch, repository.known_hosts, repository.commit
        enterprise = enterprise_url(repository)
        self.app_api_url = enterprise and f"{enterprise}/api/v3"

    def url(self, *, over_ssh: bool) -> str:
        repository = self._repository
        web = enterprise_url(repository) or "https://github.com"
        origin = f"ssh://git@{repository.ssh_host or urlsplit(web).hostname}" if over_ssh else web
        return f"{origin}/{repository.owner}/{repository.name}.git"

    def publisher(self, site: AddonSite) -> Publisher:
        from .publisher import GitHubPublisher

        return GitHubPublisher(site, self._repository)
