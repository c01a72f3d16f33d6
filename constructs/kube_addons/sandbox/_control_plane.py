"""Real etcd, kube-apiserver and kube-controller-manager on loopback."""

import base64
import http.client
import json
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import trustme

from .._options.mappings import present
from ._controllers import playing_controllers
from ._errors import SandboxError
from ._kube_api import KubeApi
from ._processes import spawned
from ._toolchain import Toolchain

_START_SECONDS = 120
# With it, a DaemonSet has a Pod.
_NODE = {"metadata": {"name": "sandbox", "labels": {"kubernetes.io/os": "linux"}}}


class ControlPlane:
    def __init__(self, toolchain: Toolchain, folder: Path, cleanup: ExitStack) -> None:
        """Starts the servers, which ``cleanup`` stops."""
        folder.mkdir(mode=0o700)
        self._toolchain, self._folder = toolchain, folder
        self._running: dict[str, tuple[subprocess.Popen[str], ExitStack]] = {}
        cleanup.callback(self._stop_all)
        self.kubeconfig = folder / "kubeconfig"
        self._audit_log = folder / "audit.log"
        # Nothing listens here, so a conversion webhook with a URL goes nowhere.
        self._environment = {"HTTPS_PROXY": f"http://127.0.0.1:{_reserved_port(cleanup)}"}
        authority = trustme.CA()
        certificate = authority.cert_pem.bytes().decode()
        self.api = KubeApi(_reserved_port(cleanup), certificate, secrets.token_hex(16))
        self.system_api = KubeApi(self.api.port, certificate, secrets.token_hex(16))
        self._write_files(authority.issue_cert("127.0.0.1", "localhost"))
        # Sockets in a private folder, since etcd asks for no credentials. It wants them named host:port.
        client, peer = "unix://etcd:1", "unix://etcd:2"
        self._start(
            "etcd",
            "--data-dir=etcd",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        self._start_api_server()
        self._start(
            "kube-controller-manager",
            "--kubeconfig=system-kubeconfig",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
            "--service-account-private-key-file=key.pem",
            "--root-ca-file=ca.pem",
            # No kubelet reports on the Node, so this controller would evict its Pods.
            "--controllers=*,-node-lifecycle-controller",
            f"--flex-volume-plugin-dir={folder / 'volume-plugins'}",
        )
        self.system_api.status("POST", "/api/v1/nodes", _NODE)
        cleanup.enter_context(playing_controllers(self.system_api))
        self._await("/api/v1/namespaces/default/serviceaccounts/default")

    def requests(self) -> list[dict[str, Any]]:
        """The audit record of each request made with the user's token."""
        return [record for record in self.audit() if record["user"].get("username") == "sandbox"]

    def audit(self) -> list[dict[str, Any]]:
        """Those records, and that of each deletion and each new Job, whoever has asked for it."""
        lines = self._audit_log.read_text().split("\n")[:-1] if self._audit_log.exists() else []
        return [json.loads(line) for line in lines]

    @contextmanager
    def outage(self) -> Iterator[None]:
        """Kill the API server, and start it again when the block ends."""
        self._running.pop("kube-apiserver")[1].close()
        try:
            yield
        finally:
            self._start_api_server()

    def _write_files(self, server: trustme.LeafCert) -> None:
        users = {"sandbox": self.api, "system": self.system_api}
        jobs = {"verbs": ["create", "patch"], "resources": [{"group": "batch", "resources": ["jobs"]}]}
        audited = ({"users": ["sandbox"]}, {"verbs": ["delete", "deletecollection"]}, jobs)
        rules = [{"level": "Metadata", "omitStages": ["RequestReceived"], **rule} for rule in audited]
        files = {
            "ca.pem": self.api.ca_certificate,
            "certificate.pem": server.cert_chain_pems[0].bytes().decode(),
            "key.pem": server.private_key_pem.bytes().decode(),
            "tokens.csv": "".join(f"{api.token},{name},{name},system:masters\n" for name, api in users.items()),
            "kubeconfig": kubeconfig_of(self.api),
            "system-kubeconfig": kubeconfig_of(self.system_api),
            "audit-policy.json": json.dumps({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": rules}),
        }
        for name, content in files.items():
            (self._folder / name).touch(mode=0o600)
            (self._folder / name).write_text(content)

    def _start_api_server(self) -> None:
        self._start(
            "kube-apiserver",
            "--etcd-servers=unix://etcd:1",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.api.port}",
            "--permit-address-sharing",
            "--endpoint-reconciler-type=none",
            # This etcd cannot report progress, so the cache would time out a watch on a quiet resource.
            "--watch-cache=false",
            "--tls-cert-file=certificate.pem",
            "--tls-private-key-file=key.pem",
            "--token-auth-file=tokens.csv",
            "--anonymous-auth=false",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-account-key-file=key.pem",
            "--service-account-signing-key-file=key.pem",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--audit-policy-file=audit-policy.json",
            f"--audit-log-path={self._audit_log}",
            # The log would be rotated at 100 MB, and audit() reads one file.
            "--audit-log-maxsize=100000",
            # No Pod answers, so a webhook would block every request, and one with a URL would leave the sandbox.
            # The third would taint the Node until a kubelet had reported.
            "--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook,TaintNodesByCondition",
        )
        self._await("/readyz")

    def _start(self, program: str, *arguments: str) -> None:
        stack = ExitStack()
        with (self._folder / f"{program}.log").open("a") as log:
            command = [str(self._toolchain.bin / program), *arguments]
            process = stack.enter_context(
                spawned(command, cwd=self._folder, env=self._environment, stdout=log, stderr=log)
            )
        self._running[program] = process, stack

    def _stop_all(self) -> None:
        with ExitStack() as stopping:
            for _, stack in self._running.values():
                stopping.push(stack)

    def _await(self, path: str) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            for program, (process, _) in self._running.items():
                if process.poll() is not None:
                    raise SandboxError(f"{program} exited:\n{self._log_tail(program)}")
            with suppress(OSError, http.client.HTTPException):
                if self.system_api.status("GET", path) == 200:
                    return
            time.sleep(0.1)
        raise SandboxError(
            f"The control plane was not ready in {_START_SECONDS} s:\n{self._log_tail('kube-apiserver')}"
        )

    def _log_tail(self, program: str) -> str:
        return "\n".join((self._folder / f"{program}.log").read_text(errors="replace").splitlines()[-15:])


def _reserved_port(cleanup: ExitStack) -> int:
    """A port that the kernel hands to nobody else, but that a server with SO_REUSEADDR can listen on."""
    holder = cleanup.enter_context(socket.socket())
    holder.bind(("127.0.0.1", 0))
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    return int(holder.getsockname()[1])


def kubeconfig_of(api: KubeApi, namespace: str | None = None) -> str:
    cluster = {
        "server": api.url,
        "certificate-authority-data": base64.b64encode(api.ca_certificate.encode()).decode(),
    }
    return json.dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "clusters": [{"name": "sandbox", "cluster": cluster}],
            "users": [{"name": "sandbox", "user": {"token": api.token}}],
            "contexts": [
                {"name": "sandbox", "context": present(cluster="sandbox", user="sandbox", namespace=namespace)}
            ],
        }
    )
