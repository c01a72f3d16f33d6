"""A real bare Git repository, with the settings that GitHub keeps beside one."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_DEFAULT_PERSON = {"name": "kube-addons sandbox", "email": "sandbox@example.com"}


@dataclass
class Repository:
    path: Path
    owner: str
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    deploy_keys: dict[int, dict[str, Any]] = field(default_factory=dict)
    protected_branches: set[str] = field(default_factory=set)

    def git(self, *arguments: str, stdin: bytes = b"", **environment: str) -> bytes:
        return subprocess.run(
            ["git", "--literal-pathspecs", f"--git-dir={self.path}", *arguments],
            input=stdin,
            env={"PATH": os.environ.get("PATH", os.defpath), **GIT_ENVIRONMENT, **environment},
            capture_output=True,
            check=True,
        ).stdout

    def line(self, *arguments: str, stdin: bytes = b"", **environment: str) -> str:
        return self.git(*arguments, stdin=stdin, **environment).decode().strip()

    def resolve(self, revision: str) -> str | None:
        try:
            return self.line("rev-parse", "--verify", "--quiet", "--end-of-options", revision)
        except subprocess.CalledProcessError:
            return None

    def head(self, branch: str) -> str | None:
        return self.resolve(f"refs/heads/{branch}")

    @property
    def default_branch(self) -> str:
        return self.line("symbolic-ref", "--short", "HEAD")

    @default_branch.setter
    def default_branch(self, branch: str) -> None:
        self.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")

    def read(self, branch: str, path: str) -> str:
        return self.git("cat-file", "blob", f"refs/heads/{branch}:{path}").decode()

    def commit(
        self,
        branch: str,
        path: str,
        content: bytes | None,
        message: str,
        person: dict[str, str] | None = None,
    ) -> str:
        """Write one file, or delete it if ``content`` is None."""
        who = person or _DEFAULT_PERSON
        environment = {
            "GIT_INDEX_FILE": str(self.path / "commit-index"),
            **{f"GIT_{role}_{key.upper()}": who[key] for role in ("AUTHOR", "COMMITTER") for key in ("name", "email")},
        }
        parent = self.head(branch)
        self.git("read-tree", parent or "--empty", stdin=b"", **environment)
        entry = (
            f"0 {'0' * 40}" if content is None else f"100644 {self.line('hash-object', '-w', '--stdin', stdin=content)}"
        )
        self.git("update-index", "-z", "--index-info", stdin=f"{entry}\t{path}\0".encode(), **environment)
        tree = self.line("write-tree", stdin=b"", **environment)
        parents = ["-p", parent] if parent else []
        commit = self.line("commit-tree", tree, *parents, stdin=message.encode(), **environment)
        self.git("update-ref", f"refs/heads/{branch}", commit, parent or "")
        return commit
