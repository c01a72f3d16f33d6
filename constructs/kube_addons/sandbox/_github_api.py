"""The part of GitHub's REST API that the provider uses here. It refuses what GitHub refuses."""

import base64
import re
from typing import Any
from urllib.parse import quote

from ._http import Request, Response
from ._repositories import Repositories
from ._repository import Repository
from ._routes import Routes

_MAX_INLINE_BYTES = 2**20
_REPOSITORY = "/repos/<owner>/<name>"
_ROUTES = Routes(
    ("GET", "/user", "get_user"),
    ("GET", "/orgs/<owner>", "get_organization"),
    ("POST", "/orgs/<owner>/repos", "create_repository"),
    ("GET", _REPOSITORY, "get_repository"),
    ("PATCH", _REPOSITORY, "edit_repository"),
    ("DELETE", _REPOSITORY, "delete_repository"),
    ("GET", f"{_REPOSITORY}/branches/<path:branch>", "get_branch"),
    ("POST", f"{_REPOSITORY}/branches/<path:branch>/rename", "rename_branch"),
    ("GET", f"{_REPOSITORY}/git/ref/heads/<path:branch>", "get_ref"),
    ("POST", f"{_REPOSITORY}/git/refs", "create_ref"),
    ("DELETE", f"{_REPOSITORY}/git/refs/heads/<path:branch>", "delete_ref"),
    ("GET", f"{_REPOSITORY}/contents/<path:path>", "get_file"),
    ("PUT", f"{_REPOSITORY}/contents/<path:path>", "write_file"),
    ("DELETE", f"{_REPOSITORY}/contents/<path:path>", "write_file"),
    ("GET", f"{_REPOSITORY}/commits", "list_commits"),
    ("GET", f"{_REPOSITORY}/commits/<sha>", "get_commit"),
    ("GET", f"{_REPOSITORY}/keys", "list_keys"),
    ("POST", f"{_REPOSITORY}/keys", "create_key"),
    ("GET", f"{_REPOSITORY}/keys/<number>", "get_key"),
    ("DELETE", f"{_REPOSITORY}/keys/<number>", "delete_key"),
)


class _Refusal(Exception):
    def __init__(self, status: int = 404, message: str = "Not Found", detail: str | None = None) -> None:
        errors = {"errors": [{"code": "custom", "message": detail}]} if detail else {}
        self.response = Response(status, {"message": message, **errors})


class GitHubApi:
    """Answers one request."""

    repository: Repository

    def __init__(self, host: Repositories, request: Request) -> None:
        self.host, self.request = host, request

    def respond(self) -> Response:
        try:
            body = self._route()
        except _Refusal as refusal:
            return refusal.response
        except (KeyError, ValueError) as error:
            return _Refusal(422, f"Invalid request: {error}").response
        return Response(204) if body is None else Response(201 if self.request.method == "POST" else 200, body)

    def _route(self) -> Any:
        if self.request.token != self.host.token:
            raise _Refusal(401, "Bad credentials")
        if not (route := _ROUTES.match(self.request, prefix="/api/v3")):
            raise _Refusal
        handler, arguments = route
        if "name" in arguments:
            if not (repository := self.host.find(arguments.pop("name"), arguments.pop("owner"))):
                raise _Refusal
            self.repository = repository
            unarchives = handler == "edit_repository" and self.request.json().get("archived") is False
            if repository.settings["archived"] and self.request.method != "GET" and not unarchives:
                raise _Refusal(403, "Repository was archived so is read-only.")
        return getattr(self, handler)(**arguments)

    def get_user(self) -> Any:
        return {"login": self.host.owner}

    def get_organization(self, owner: str) -> Any:
        return {"login": owner, "id": 1}

    def create_repository(self, owner: str) -> Any:
        body = self.request.json()
        if self.host.find(body["name"], owner):
            raise _Refusal(422, "Repository creation failed.", "name already exists on this account")
        self.repository = self.host.create(body["name"], owner, branch="main" if body.get("auto_init") else None)
        self.repository.settings["visibility"] = "private" if body.get("private") else "public"
        return self.edit_repository()

    def get_repository(self) -> Any:
        repository, full_name = self.repository, self.repository.full_name
        return {
            **repository.settings,
            "name": repository.name,
            "full_name": full_name,
            "private": repository.settings["visibility"] != "public",
            "default_branch": repository.default_branch,
            "html_url": f"{self.host.github_url}{full_name}",
            "ssh_url": f"ssh://git@{self.host.ssh_host}/{full_name}.git",
        }

    def edit_repository(self) -> Any:
        body = self.request.json()
        if branch := body.pop("default_branch", None):
            if not self.repository.head(branch):
                raise _Refusal(422, "Validation Failed", f"The branch {branch} was not found.")
            self.repository.default_branch = branch
        self.repository.name = body.pop("name", self.repository.name)
        self.repository.settings.update(
            {key: value for key, value in body.items() if (key, value) != ("visibility", "")}
        )
        return self.get_repository()

    def delete_repository(self) -> None:
        self.host.repositories.remove(self.repository)

    def _head(self, branch: str) -> str:
        if not (head := self.repository.head(branch)):
            raise _Refusal(404, f"Branch {branch} not found")
        return head

    def get_branch(self, branch: str) -> Any:
        protected = branch in self.repository.protected_branches
        return {"name": branch, "commit": {"sha": self._head(branch)}, "protected": protected}

    def rename_branch(self, branch: str) -> Any:
        self._head(branch)
        new_name = self.request.json()["new_name"]
        if self.repository.head(new_name):
            raise _Refusal(422, "Validation Failed", "New branch already exists")
        self.repository.git("branch", "--move", branch, new_name)
        return self.get_branch(new_name)

    def get_ref(self, branch: str) -> Any:
        if not self.repository.line("for-each-ref"):
            raise _Refusal(409, "Git Repository is empty.")
        return {"ref": f"refs/heads/{branch}", "object": {"type": "commit", "sha": self._head(branch)}}

    def create_ref(self) -> Any:
        body = self.request.json()
        if self.repository.resolve(body["ref"]):
            raise _Refusal(422, "Reference already exists")
        if not self.repository.resolve(f"{body['sha']}^{{commit}}"):
            raise _Refusal(422, "Object does not exist")
        self.repository.git("update-ref", body["ref"], body["sha"])
        return {"ref": body["ref"], "object": {"type": "commit", "sha": body["sha"]}}

    def delete_ref(self, branch: str) -> None:
        if branch == self.repository.default_branch:
            raise _Refusal(422, "Cannot delete the default branch")
        if not self.repository.head(branch):
            raise _Refusal(422, "Reference does not exist")
        self.repository.git("update-ref", "-d", f"refs/heads/{branch}")

    def get_file(self, path: str) -> Any:
        ref = self.request.query.get("ref") or self.repository.default_branch
        if not (blob := self.repository.resolve(f"{ref}:{path}")) or not self.repository.resolve(f"{blob}^{{blob}}"):
            raise _Refusal
        content = self.repository.git("cat-file", "blob", blob)
        inline = len(content) <= _MAX_INLINE_BYTES
        return {
            "type": "file",
            "path": path,
            "sha": blob,
            "encoding": "base64" if inline else "none",
            "content": base64.b64encode(content).decode() if inline else "",
            "url": f"{self.host.github_url.rstrip('/')}{quote(self.request.path)}?ref={quote(ref, safe='')}",
        }

    def write_file(self, path: str) -> Any:
        body, repository = self.request.json(), self.repository
        branch = body.get("branch") or repository.default_branch
        if repository.head(repository.default_branch):
            self._head(branch)
        if {"", ".", "..", ".git"} & set(path.split("/")):
            raise _Refusal(422, "path contains a malformed path component")
        if branch in repository.protected_branches:
            raise _Refusal(409, "Could not create file: Changes must be made through a pull request.")
        current = repository.resolve(f"refs/heads/{branch}:{path}")
        if current is None and self.request.method == "DELETE":
            raise _Refusal
        if current and not body.get("sha"):
            raise _Refusal(422, 'Invalid request.\n\n"sha" wasn\'t supplied.')
        if current and body["sha"] != current:
            raise _Refusal(409, f"{path} does not match {body['sha']}")
        content = base64.b64decode(body["content"]) if self.request.method == "PUT" else None
        commit = repository.commit(branch, path, content, body["message"], body.get("committer"))
        return {"commit": {"sha": commit}}

    def list_commits(self) -> Any:
        query = self.request.query
        head = self._head(query.get("sha") or self.repository.default_branch)
        paths = [query["path"]] if query.get("path") else []
        return [self.get_commit(sha) for sha in self.repository.line("rev-list", head, "--", *paths).split()]

    def get_commit(self, sha: str) -> Any:
        if not self.repository.resolve(f"{sha}^{{commit}}"):
            raise _Refusal(422, f"No commit found for SHA: {sha}")
        name, email, message = self.repository.line("show", "--no-patch", "--format=%cn%n%ce%n%B", sha).split("\n", 2)
        changes = self.repository.line("show", "--format=", "--name-status", "--no-renames", "-z", sha).split("\0")
        statuses = {"A": "added", "D": "removed"}
        files = [
            {"filename": path, "status": statuses.get(status, "modified")}
            for status, path in zip(changes[::2], changes[1::2], strict=False)
        ]
        person = {"name": name, "email": email}
        return {
            "sha": sha,
            "commit": {"message": message, "author": person, "committer": person},
            "files": files,
        }

    def list_keys(self) -> Any:
        return list(self.repository.deploy_keys.values())

    def create_key(self) -> Any:
        body = self.request.json()
        key = " ".join(body["key"].split()[:2])
        if not re.fullmatch(r"(?:ssh|ecdsa)-\S+ [A-Za-z0-9+/=]+", key):
            raise _Refusal(
                422, "Validation Failed", "key is invalid. You must supply a key in OpenSSH public key format"
            )
        if any(other["key"] == key for item in self.host.repositories for other in item.deploy_keys.values()):
            raise _Refusal(422, "Validation Failed", "key is already in use")
        number = self.host.next_id()
        created = {
            "id": number,
            "key": key,
            "title": body.get("title", ""),
            "read_only": body.get("read_only", False),
        }
        self.repository.deploy_keys[number] = created
        return created

    def get_key(self, number: str) -> Any:
        if int(number) not in self.repository.deploy_keys:
            raise _Refusal
        return self.repository.deploy_keys[int(number)]

    def delete_key(self, number: str) -> None:
        del self.repository.deploy_keys[self.get_key(number)["id"]]
