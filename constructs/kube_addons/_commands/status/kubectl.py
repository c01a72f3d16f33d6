"""Reads one cluster with kubectl, signed in as the stack's own provider is."""

import base64
import json
import os
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..._options.mappings import present

_REQUEST_TIMEOUT = "10s"
_FLAGS = {"config_context": "context", "config_context_cluster": "cluster", "config_context_auth_info": "user"}
# The provider reads these where its block has no such setting.
_VARIABLES = {
    "host": "KUBE_HOST",
    "token": "KUBE_TOKEN",
    "cluster_ca_certificate": "KUBE_CLUSTER_CA_CERT_DATA",
    "client_certificate": "KUBE_CLIENT_CERT_DATA",
    "client_key": "KUBE_CLIENT_KEY_DATA",
    "config_context": "KUBE_CTX",
    "config_context_cluster": "KUBE_CTX_CLUSTER",
    "config_context_auth_info": "KUBE_CTX_AUTH_INFO",
}


class ReadError(RuntimeError):
    """The message is what kubectl printed."""


class Kubectl:
    def __init__(self, settings: Mapping[str, Any], stack_folder: Path, scratch: Path) -> None:
        """``scratch`` is a private folder, for a kubeconfig with the credentials."""
        self._folder, self._flags = stack_folder, [f"--request-timeout={_REQUEST_TIMEOUT}", f"--cache-dir={scratch}"]
        settings = {name: os.environ.get(variable) for name, variable in _VARIABLES.items()} | present(**settings)
        files = settings.get("config_paths") or [settings.get("config_path") or _default_kubeconfig()]
        if settings.get("host"):
            files = [scratch / "kubeconfig"]
            files[0].write_text(json.dumps(_kubeconfig(settings)))
        else:
            self._flags += [f"--{flag}={settings[name]}" for name, flag in _FLAGS.items() if settings.get(name)]
        self._files = [stack_folder / os.path.expanduser(file) for file in files]

    def check_reachable(self) -> None:
        # With no kubeconfig, kubectl would ask whatever listens on localhost.
        if not any(file.is_file() for file in self._files):
            raise ReadError(f"The kubeconfig {self._files[0]} does not exist.")
        self._get("--raw=/api")

    def items(self, *arguments: str) -> list[Any]:
        return list(json.loads(self._get(*arguments, "--output=json"))["items"])

    def existing(self, objects: Sequence[Mapping[str, Any]]) -> list[Any]:
        """Those of these that the cluster has, as it has them."""
        if not objects:
            return []
        listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
        found = self._get(
            "--filename=-",
            "--ignore-not-found",
            "--output=json",
            stdin=listed,
            harmless=("no matches for kind", "ensure CRDs"),
        )
        content = json.loads(found or '{"kind": "List", "items": []}')
        return list(content["items"]) if content["kind"] == "List" else [content]

    def _get(self, *arguments: str, stdin: str = "", harmless: Sequence[str] = ()) -> str:
        result = subprocess.run(
            ["kubectl", "get", *self._flags, *arguments],
            input=stdin,
            cwd=self._folder,
            env={**os.environ, "KUBECONFIG": os.pathsep.join(map(str, self._files))},
            capture_output=True,
            encoding="utf-8",
        )
        lines = [
            line for line in result.stderr.splitlines() if not any(text in line for text in (*harmless, "Warning:"))
        ]
        if result.returncode and (lines or not harmless):
            raise ReadError(lines[-1] if lines else f"kubectl exited with {result.returncode}.")
        return result.stdout


def _default_kubeconfig() -> str:
    given = filter(None, map(os.environ.get, ("KUBE_CONFIG", "KUBECONFIG", "KUBE_CONFIG_PATH")))
    return next(given, "~/.kube/config")


def _kubeconfig(settings: Mapping[str, Any]) -> dict[str, Any]:
    def encoded(name: str) -> str | None:
        return base64.b64encode(settings[name].encode()).decode() if settings.get(name) else None

    cluster = {
        "server": settings["host"] if "://" in settings["host"] else f"https://{settings['host']}",
        "certificate-authority-data": encoded("cluster_ca_certificate"),
        "insecure-skip-tls-verify": settings.get("insecure"),
        "tls-server-name": settings.get("tls_server_name"),
        "proxy-url": settings.get("proxy_url"),
    }
    user = {
        "token": settings.get("token"),
        "client-certificate-data": encoded("client_certificate"),
        "client-key-data": encoded("client_key"),
        "exec": _exec(settings["exec"]) if settings.get("exec") else None,
    }
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "it", "cluster": present(**cluster)}],
        "users": [{"name": "it", "user": present(**user)}],
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "current-context": "it",
    }


def _exec(given: Any) -> dict[str, Any]:
    plugin = given[0] if isinstance(given, list) else given
    return {
        "apiVersion": plugin["api_version"],
        "command": plugin["command"],
        "args": plugin.get("args") or [],
        "env": [{"name": name, "value": value} for name, value in (plugin.get("env") or {}).items()],
        "interactiveMode": "Never",
    }
