"""The command line and environment of each of Argo CD's programs, in place of what their Pods would have."""

import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

from .._toolchain import Toolchain
from .network import Program

CONTROLLER, SET_CONTROLLER = "application-controller", "applicationset-controller"
_REDIS, _REPO_SERVER = "--redis=127.0.0.1:6379", "127.0.0.1:8081"
# Nothing tells Argo CD of a commit, so it looks every few seconds, and not every three minutes.
_IMPATIENT = {
    "ARGOCD_RECONCILIATION_TIMEOUT": "4s",
    "ARGOCD_RECONCILIATION_JITTER": "0s",
    "ARGOCD_APPLICATIONSET_CONTROLLER_REQUEUE_AFTER": "4s",
}


def programs_of(
    toolchain: Toolchain,
    argo: Path,
    folder: Path,
    namespace: str,
    kubeconfigs: Mapping[str, Path],
    charts: Mapping[str, str],
) -> dict[str, Program]:
    """``argo`` has the programs. ``charts`` is the environment of ``helm.py``."""
    for name in ("bin", "tls", "tmp"):
        (folder / name).mkdir()
    script = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("helm.py"))])
    (folder / "bin/helm").write_text(f'#!/bin/sh\nexec {script} "$@"\n')
    (folder / "bin/helm").chmod(0o700)
    shared = {
        "PATH": f"{folder / 'bin'}:{argo}:{toolchain.search_path}",
        "HOME": str(folder),
        "TMPDIR": str(folder / "tmp"),
        "ARGOCD_FAKE_IN_CLUSTER": "true",
        "ARGOCD_GPG_ENABLED": "false",
        "ARGOCD_SSH_DATA_PATH": str(folder),
        "ARGOCD_TLS_DATA_PATH": str(folder / "tls"),
        "ARGOCD_ASK_PASS_SOCK": "ask.sock",
        "ARGOCD_PLUGINSOCKFILEPATH": str(folder / "tmp"),
        **_IMPATIENT,
    }

    def program(name: str, *arguments: str, **environment: str) -> Program:
        kubeconfig = {"KUBECONFIG": str(kubeconfigs[name])} if name in kubeconfigs else {}
        flags = [f"--namespace={namespace}", "--repo-server-plaintext"] if kubeconfig else []
        own = {**shared, **kubeconfig, **environment, "ARGOCD_BINARY_NAME": f"argocd-{name}"}
        return Program([str(argo / "argocd"), *flags, *arguments], own)

    every = {
        "redis": Program([str(argo / "redis-server"), "--bind", "127.0.0.1", "--save", ""], {}),
        "repo-server": program(
            "repo-server", _REDIS, "--disable-tls", SANDBOX_HELM=str(toolchain.bin / "helm"), **charts
        ),
        CONTROLLER: program(CONTROLLER, _REDIS, f"--repo-server={_REPO_SERVER}", "--self-heal-backoff-cap-seconds=2"),
    }
    if SET_CONTROLLER in kubeconfigs:
        every[SET_CONTROLLER] = program(SET_CONTROLLER, f"--argocd-repo-server={_REPO_SERVER}", "--probe-addr=0")
    return every
