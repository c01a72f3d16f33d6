"""Gives Flux's sources and Kustomizations a status. It clones and builds for real, and applies nothing."""

import base64
import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ._git_host import GitHost
from ._kube_api import KubeApi
from ._processes import run
from ._repository import GIT_ENVIRONMENT, Repository

_SOURCES = {"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets"}
_SOURCE_API, _KUSTOMIZE_API = "/apis/source.toolkit.fluxcd.io/v1", "/apis/kustomize.toolkit.fluxcd.io/v1"
# Kustomize fetches one with Git, and the proxy that refuses everything does not hold for SSH.
_NO_REMOTE_BASES = {"GIT_ALLOW_PROTOCOL": "none"}
_UNCHECKED = "Not checked: the sandbox does not hold this source."


@dataclass(frozen=True)
class _Result:
    error: str | None = None
    revision: str | None = None
    folder: Path | None = None


class PlayedFlux:
    def __init__(self, api: KubeApi, git: GitHost, folder: Path, environment: Mapping[str, str]) -> None:
        self._api, self._git, self._folder = api, git, folder
        self._environment = {**environment, **GIT_ENVIRONMENT, "KUBECONFIG": os.devnull}
        self._known: dict[str, tuple[object, _Result]] = {}
        """By an object's UID: all that its last result came from, and that result."""

    def play(self) -> None:
        fetched = {}
        for kind, plural in _SOURCES.items():
            for source in self._api.items(f"{_SOURCE_API}/{plural}"):
                result = self._fetch(source) if kind == "GitRepository" else _Result()
                fetched[kind, source["metadata"]["namespace"], source["metadata"]["name"]] = result
                artifact = {"revision": result.revision, "lastUpdateTime": source["metadata"]["creationTimestamp"]}
                artifact |= {"path": "none", "url": "http://127.0.0.1/none", "digest": "sha256:0"}
                self._report(_SOURCE_API, plural, source, result, {"artifact": artifact} if result.revision else {})
        for item in self._api.items(f"{_KUSTOMIZE_API}/kustomizations"):
            named = item["spec"]["sourceRef"]
            key = named["kind"], named.get("namespace", item["metadata"]["namespace"]), named["name"]
            result = self._build(item, fetched.get(key, _Result(f"{named['kind']} {named['name']} was not found.")))
            applied = {"lastAppliedRevision": result.revision} if result.revision else {}
            self._report(_KUSTOMIZE_API, "kustomizations", item, result, applied)

    def _report(self, api: str, plural: str, item: Any, result: _Result, fields: Mapping[str, object]) -> None:
        message = result.error or (f"At revision {result.revision}" if result.revision else _UNCHECKED)
        if not item["spec"].get("suspend"):
            self._api.report(api, plural, item, {"Ready": (not result.error, message)}, fields)

    def _fetch(self, source: Any) -> _Result:
        """Whatever host the URL names, it is the stand-in that is asked for that path."""
        spec = source["spec"]
        path = re.sub(r"^\w+://[^/]+/|(?:\.git)?/*$", "", spec["url"])
        owner, _, name = path.rpartition("/")
        if (repository := self._git.find(name, owner)) is None:
            return _Result(
                f"The repository {path} was not found." if f"@{self._git.ssh_host}/" in spec["url"] else None
            )
        secret = {}
        if "secretRef" in spec:
            found = self._api.get(
                f"/api/v1/namespaces/{source['metadata']['namespace']}/secrets/{spec['secretRef']['name']}"
            )
            if found is None:
                return _Result(f"The Secret {spec['secretRef']['name']} was not found.")
            secret = {key: base64.b64decode(value) for key, value in found.get("data", {}).items()}
        inputs = spec, secret, repository.line("for-each-ref"), list(repository.deploy_keys)
        if self._known.get(uid := source["metadata"]["uid"], (None,))[0] != inputs:
            self._known[uid] = inputs, self._clone(self._folder / uid, repository, spec, secret)
        return self._known[uid][1]

    def _clone(self, folder: Path, repository: Repository, spec: Any, secret: Mapping[str, bytes]) -> _Result:
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        reference = spec.get("ref", {})
        if not (name := reference.get("tag") or reference.get("branch")) or reference.keys() - {"tag", "branch"}:
            return _Result()
        # The stand-in serves no HTTP, so a token is not tried.
        url, environment = repository.path.as_uri(), self._environment
        if spec["url"].startswith("ssh://"):
            names_the_stand_in = f"@{self._git.ssh_host}/" in spec["url"]
            hosts = secret.get("known_hosts", b"") if names_the_stand_in else self._git.known_hosts.encode()
            for file, content in (("identity", secret.get("identity", b"")), ("known_hosts", hosts)):
                (folder / file).touch(mode=0o600)
                (folder / file).write_bytes(content)
            options = (
                "IdentitiesOnly=yes",
                "BatchMode=yes",
                "StrictHostKeyChecking=yes",
                f"UserKnownHostsFile={folder}/known_hosts",
            )
            ssh = shlex.join(["ssh", "-F", "none", "-i", f"{folder}/identity", *(f"-o{option}" for option in options)])
            url, environment = (
                f"ssh://git@{self._git.ssh_host}/{repository.full_name}.git",
                {**environment, "GIT_SSH_COMMAND": ssh},
            )
        cloned = run(["git", "clone", "--quiet", "--depth=1", f"--branch={name}", url, "clone"], environment, folder)
        if cloned.returncode:
            return _Result(f"The clone failed: {cloned.stderr.strip().splitlines()[0]}")
        commit = run(["git", "rev-parse", "HEAD"], environment, folder / "clone").stdout.strip()
        return _Result(None, f"{name}@sha1:{commit}", folder / "clone")

    def _build(self, item: Any, source: _Result) -> _Result:
        if source.folder is None:
            return _Result(source.error and f"Its source is not ready. {source.error}")
        uid, inputs = item["metadata"]["uid"], (item["spec"], source.revision)
        if self._known.get(uid, (None,))[0] != inputs:
            self._known[uid] = inputs, self._run_build(item, source, source.folder)
        return self._known[uid][1]

    def _run_build(self, item: Any, source: _Result, clone: Path) -> _Result:
        metadata, path = item["metadata"], (clone / item["spec"].get("path", "").lstrip("/")).resolve()
        if not path.is_dir() or not path.is_relative_to(clone.resolve()):
            return _Result(f"The path {item['spec'].get('path')} was not found in the repository.")
        file = clone.with_name("kustomization.json")
        file.write_text(json.dumps(item))
        command = [
            "flux",
            "build",
            "kustomization",
            metadata["name"],
            f"--namespace={metadata['namespace']}",
            "--dry-run",
        ]
        built = run([*command, f"--path={path}", f"--kustomization-file={file}"], self._environment | _NO_REMOTE_BASES)
        error = " ".join(built.stderr.replace(f"{clone}/", "").lstrip("✗").split())
        return _Result(f"The build failed: {error}") if built.returncode else _Result(None, source.revision)
