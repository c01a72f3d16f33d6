"""The servers in front of the stand-ins' repositories."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ._github_api import GitHubApi
from ._gitlab_api import GitLabApi
from ._http import Request, Response, serving
from ._repositories import Repositories
from ._ssh import serving_ssh


class GitHost(Repositories):
    def __init__(self, folder: Path, cleanup: ExitStack) -> None:
        super().__init__(folder)
        self.requests: list[Request] = []
        self.intercept: Callable[[Request], Response | None] = lambda request: None
        """Set this to answer a request in the stand-in's place, such as with a failure."""
        self.ssh_host, self.known_hosts = cleanup.enter_context(serving_ssh(self))
        self.github_url = cleanup.enter_context(serving(partial(self._handle, GitHubApi))) + "/"
        self.gitlab_url = cleanup.enter_context(serving(partial(self._handle, GitLabApi))) + "/api/v4/"

    def _handle(self, api: type[GitHubApi | GitLabApi], request: Request) -> Response:
        self.requests.append(request)
        if intercepted := self.intercept(request):
            return intercepted
        with self._lock:
            return api(self, request).respond()
