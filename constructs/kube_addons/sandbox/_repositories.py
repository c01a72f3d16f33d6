"""The repositories that the GitHub and GitLab stand-ins share."""

import itertools
import secrets
import threading
from pathlib import Path

from ._repository import Repository


class Repositories:
    owner = "acme"
    ssh_host: str
    github_url: str
    gitlab_url: str

    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._lock = threading.RLock()
        self._numbers = itertools.count(1)
        self.repositories: list[Repository] = []
        self.groups: dict[str, int] = {}
        """The number of each GitLab group that was asked for. Every group exists."""
        self.token = secrets.token_hex(16)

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
