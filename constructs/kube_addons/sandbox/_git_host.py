"""The repositories of the GitHub and GitLab stand-ins, and the servers in front of them."""

import itertools
import secrets
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ._github_api import GitHubApi
from ._gitlab_api import GitLabApi
from ._http import Request, Response, serving
from ._repository import Repository
from ._ssh import serving_ssh


class GitHost:
    owner = "acme"

    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        folder.mkdir()
        self._folder = folder
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self.repositories: list[Repository] = []
        self.groups: dict[str, int] = {}
        """The number of each GitLab group that was asked for. Every group exists."""
        self.requests: list[Request] = []
        self.intercept: Callable[[Request], Response | None] = lambda request: None
        """Set this to answer a request in the stand-in's place, such as with a failure."""
        self.token = secrets.token_hex(16)
        self.ssh_host, self.known_hosts = cleanup.enter_context(serving_ssh(self))
        self.github_url = cleanup.enter_context(serving(partial(self._handle, GitHubApi))) + "/"
        self.gitlab_url = cleanup.enter_context(serving(partial(self._handle, GitLabApi))) + "/api/v4/"

    def next_id(self) -> int:
        return next(self._numbers)

    def find(self, name: str, owner: str = owner) -> Repository | None:
        wanted = (owner.lower(), name.lower())
        return next((item for item in self.repositories if (item.owner.lower(), item.name.lower()) == wanted), None)

    def create(self, name: str, owner: str = owner, *, branch: str | None = "main") -> Repository:
        """A repository with a README on ``branch``, or an empty one if that is None."""
        with self._lock:
            number = self.next_id()
            settings = {"id": number, "visibility": "private", "archived": False}
            repository = Repository(self._folder / f"{number}.git", owner, name, settings)
            repository.git("init", "--bare", f"--initial-branch={branch or 'main'}")
            if branch is not None:
                repository.commit(branch, "README.md", f"# {name}\n".encode(), "Initial commit")
            self.repositories.append(repository)
            return repository

    def _handle(self, api: type[GitHubApi | GitLabApi], request: Request) -> Response:
        self.requests.append(request)
        if intercepted := self.intercept(request):
            return intercepted
        with self._lock:
            return api(self, request).respond()
