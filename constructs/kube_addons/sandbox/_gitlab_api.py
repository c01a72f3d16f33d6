"""The part of GitLab's API that the provider uses here. It refuses what GitLab refuses."""

import base64
import hashlib
import math
import posixpath
import re
from typing import Any

from ._http import Request, Response
from ._repositories import Repositories
from ._repository import Repository
from ._routes import Routes

USERNAME = "sandbox-user"
"""The token's user. Any other namespace is a group."""

_PROJECT = "/v4/projects/<project>"
_FILE = f"{_PROJECT}/repository/files/<path>"
_ROUTES = Routes(
    ("POST", "/graphql", "query_current_user"),
    ("GET", "/v4/user", "get_user"),
    ("GET", "/v4/version", "get_version"),
    ("GET", "/v4/metadata", "get_version"),
    ("GET", "/v4/application/settings", "refuse_all_but_administrators"),
    ("GET", "/v4/groups/<group>", "get_group"),
    ("GET", "/v4/groups/<group>/projects", "list_projects"),
    ("GET", "/v4/projects", "list_projects"),
    ("POST", "/v4/projects", "create_project"),
    ("GET", _PROJECT, "get_project"),
    ("PUT", _PROJECT, "edit_project"),
    ("DELETE", _PROJECT, "delete_project"),
    ("POST", f"{_PROJECT}/archive", "archive"),
    ("POST", f"{_PROJECT}/unarchive", "unarchive"),
    ("PUT", f"{_PROJECT}/transfer", "transfer"),
    ("GET", f"{_PROJECT}/repository/branches", "list_branches"),
    ("GET", f"{_PROJECT}/repository/branches/<branch>", "get_branch"),
    ("GET", f"{_PROJECT}/repository/tree", "list_tree"),
    ("GET", _FILE, "get_file"),
    ("POST", _FILE, "write_file"),
    ("PUT", _FILE, "write_file"),
    ("DELETE", _FILE, "write_file"),
    ("POST", f"{_PROJECT}/deploy_keys", "create_key"),
    ("GET", f"{_PROJECT}/deploy_keys/<number>", "get_key"),
    ("DELETE", f"{_PROJECT}/deploy_keys/<number>", "delete_key"),
)


class _Refusal(Exception):
    def __init__(self, status: int, message: object) -> None:
        self.response = Response(status, {"message": message})


class GitLabApi:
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
            return Response(400, {"error": f"{error} is missing or invalid"})
        if isinstance(body, list):
            return self._page_of(body)
        return Response(204) if body is None else Response(201 if self.request.method == "POST" else 200, body)

    def _route(self) -> Any:
        if self.request.token != self.host.token:
            raise _Refusal(401, "401 Unauthorized")
        if not (route := _ROUTES.match(self.request, prefix="/api")):
            raise _Refusal(404, "404 Not Found")
        handler, arguments = route
        self.given: dict[str, Any] = {**self.request.query, **(self.request.json() or {})}
        if "project" in arguments:
            self.repository = self._project(arguments.pop("project"))
        return getattr(self, handler)(**arguments)

    def _project(self, number_or_path: str) -> Repository:
        for repository in self.host.repositories:
            if number_or_path.lower() in (str(repository.settings["id"]), repository.full_name.lower()):
                return repository
        raise _Refusal(404, "404 Project Not Found")

    def _page_of(self, items: list[Any]) -> Response:
        page, size = int(self.given.get("page", 1)), int(self.given.get("per_page", 20))
        pages = max(1, math.ceil(len(items) / size))
        headers = {"X-Page": str(page), "X-Total-Pages": str(pages), "X-Next-Page": str(page + 1) * (page < pages)}
        return Response(200, items[(page - 1) * size : page * size], headers)

    def query_current_user(self) -> Any:
        user = {"id": "gid://gitlab/User/1", "username": USERNAME, "namespace": {"id": "gid://gitlab/Namespace/0"}}
        return {"data": {"currentUser": user}}

    def get_user(self) -> Any:
        return {"id": 1, "username": USERNAME}

    def get_version(self) -> Any:
        return {"version": "18.0.0", "enterprise": False}

    def refuse_all_but_administrators(self) -> None:
        raise _Refusal(403, "403 Forbidden")

    def get_group(self, group: str) -> Any:
        known = (path for path, number in self.host.groups.items() if group.lower() in (path.lower(), str(number)))
        path = next(known, group)
        if path.isdigit() or path.lower() == USERNAME:
            raise _Refusal(404, "404 Group Not Found")
        number = self.host.groups.setdefault(path, self.host.next_id())
        return {"id": number, "full_path": path, "kind": "group", "default_branch_protection": 2}

    def list_projects(self, group: str | None = None) -> Any:
        owner = group and self.get_group(group)["full_path"].lower()
        return [
            self._described(item)
            for item in self.host.repositories
            if owner in (None, item.owner.lower()) and self.given.get("search", "").lower() in item.name.lower()
        ]

    def create_project(self) -> Any:
        given = self.given
        owner = self.get_group(str(given["namespace_id"]))["full_path"] if given.get("namespace_id") else USERNAME
        name = given.get("path") or given["name"]
        if self.host.find(name, owner):
            raise _Refusal(400, {"path": ["has already been taken"]})
        branch = given.pop("default_branch", None) or "main"
        self.repository = self.host.create(name, owner, branch=branch if given.get("initialize_with_readme") else None)
        return self.edit_project()

    def get_project(self) -> Any:
        return self._described(self.repository)

    def _described(self, repository: Repository) -> Any:
        is_personal = repository.owner.lower() == USERNAME
        namespace = {"id": 0, "kind": "user"} if is_personal else self.get_group(repository.owner)
        return {
            "name": repository.name,
            **repository.settings,
            "path": repository.name,
            "path_with_namespace": repository.full_name,
            "namespace": namespace,
            "default_branch": repository.default_branch,
            "import_status": "none",
            "created_at": "2020-01-01T00:00:00Z",
            "last_activity_at": "2020-01-01T00:00:00Z",
        }

    def edit_project(self) -> Any:
        given, repository = self.given, self.repository
        if branch := given.get("default_branch"):
            if not repository.head(branch):
                raise _Refusal(400, {"base": [f"Could not change HEAD: branch '{branch}' does not exist"]})
            repository.default_branch = branch
        repository.name = given.get("path") or repository.name
        repository.settings.update({key: given[key] for key in ("name", "description", "visibility") if key in given})
        return self.get_project()

    def delete_project(self) -> None:
        self.host.repositories.remove(self.repository)

    def archive(self) -> Any:
        self.repository.settings["archived"] = True
        return self.get_project()

    def unarchive(self) -> Any:
        self.repository.settings["archived"] = False
        return self.get_project()

    def transfer(self) -> Any:
        self.repository.owner = self.get_group(str(self.given["namespace"]))["full_path"]
        return self.get_project()

    def list_branches(self) -> Any:
        return list(map(self.get_branch, self.repository.line("branch", "--format=%(refname:lstrip=2)").split()))

    def get_branch(self, branch: str) -> Any:
        if not (head := self.repository.head(branch)):
            raise _Refusal(404, "404 Branch Not Found")
        # A default branch is protected too, but a maintainer may push to it.
        is_closed, is_default = branch in self.repository.protected_branches, branch == self.repository.default_branch
        dates = dict.fromkeys(("authored_date", "committed_date"), "2020-01-01T00:00:00Z")
        flags = {"default": is_default, "protected": is_closed or is_default, "can_push": not is_closed}
        return {"name": branch, "commit": {"id": head, **dates}, **flags}

    def list_tree(self) -> Any:
        folder, ref = self.given.get("path", ""), self.given.get("ref") or self.repository.default_branch
        if not (tree := self._object(ref, folder, "tree")):
            raise _Refusal(404, "404 invalid revision or path Not Found")
        entries = re.findall(r"(\d+) (\w+) (\w+)\t([^\0]+)", self.repository.git("ls-tree", "-z", tree).decode())
        return [
            {"id": id, "name": name, "type": kind, "path": posixpath.join(folder, name), "mode": mode}
            for mode, kind, id, name in entries
        ]

    def _object(self, ref: str, path: str, kind: str) -> str | None:
        found = self.repository.resolve(f"{ref}:{path}")
        return found and self.repository.resolve(f"{found}^{{{kind}}}")

    def _last_commit(self, ref: str, path: str) -> str:
        return self.repository.line("rev-list", "-1", "--end-of-options", ref, "--", path)

    def get_file(self, path: str) -> Any:
        ref = self.given["ref"]
        if not (blob := self._object(ref, path, "blob")):
            raise _Refusal(404, "404 File Not Found")
        content = self.repository.git("cat-file", "blob", blob)
        return {
            "file_name": posixpath.basename(path),
            "file_path": path,
            "size": len(content),
            "encoding": "base64",
            "content": base64.b64encode(content).decode(),
            "content_sha256": hashlib.sha256(content).hexdigest(),
            "ref": ref,
            "blob_id": blob,
            "commit_id": self.repository.resolve(ref),
            "last_commit_id": self._last_commit(ref, path),
        }

    def write_file(self, path: str) -> Any:
        given, repository, method = self.given, self.repository, self.request.method
        branch, message = given["branch"], given["commit_message"]
        start = given.get("start_branch") or branch
        self._check_may_commit(branch, start)
        if not message or {"", ".", "..", ".git"} & set(path.split("/")):
            raise _Refusal(400, "commit_message is empty" if not message else "file_path should be a valid file path")
        exists = bool(self._object(f"refs/heads/{start}", path, "blob"))
        if exists == (method == "POST"):
            raise _Refusal(400, "A file with this name " + ("already exists" if exists else "doesn't exist"))
        if exists and given.get("last_commit_id") not in (None, "", self._last_commit(f"refs/heads/{start}", path)):
            raise _Refusal(400, "You are attempting to update a file that has changed since you started editing it.")
        content = None if method == "DELETE" else given["content"].encode()
        if content is not None and given.get("encoding") == "base64":
            content = base64.b64decode(content)
        if start != branch:
            repository.git("update-ref", f"refs/heads/{branch}", f"refs/heads/{start}")
        author = {"name": given["author_name"], "email": given["author_email"]} if given.get("author_name") else None
        repository.commit(branch, path, content, message, author)
        return None if method == "DELETE" else {"file_path": path, "branch": branch}

    def _check_may_commit(self, branch: str, start: str) -> None:
        repository = self.repository
        if repository.settings["archived"]:
            raise _Refusal(403, "403 Forbidden")
        if branch in repository.protected_branches:
            raise _Refusal(400, "You are not allowed to push into this branch")
        if start != branch and repository.head(branch):
            raise _Refusal(400, f"A branch called '{branch}' already exists.")
        if not repository.head(start) and repository.line("for-each-ref"):
            raise _Refusal(400, "You can only create or edit files when you are on a branch")

    def create_key(self) -> Any:
        key = self.given["key"].strip()
        if not re.fullmatch(r"(?:ssh|ecdsa)-\S+ [A-Za-z0-9+/=]+(?: .*)?", key):
            raise _Refusal(400, {"deploy_key.key": ["is invalid"]})
        # A key that GitLab knows keeps its number and title, in this project or another.
        keys = (other for item in self.host.repositories for other in item.deploy_keys.values())
        known = next((other for other in keys if other["key"].split()[:2] == key.split()[:2]), None)
        created = known or {"id": self.host.next_id(), "key": key, "title": self.given["title"]}
        self.repository.deploy_keys.setdefault(created["id"], {**created, "read_only": not self.given.get("can_push")})
        return self.get_key(str(created["id"]))

    def get_key(self, number: str) -> Any:
        if not (key := self.repository.deploy_keys.get(int(number))):
            raise _Refusal(404, "404 Deploy Key Not Found")
        return {"id": key["id"], "title": key["title"], "key": key["key"], "can_push": not key["read_only"]}

    def delete_key(self, number: str) -> None:
        del self.repository.deploy_keys[self.get_key(number)["id"]]
