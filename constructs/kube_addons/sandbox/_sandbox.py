"""One object that starts and stops everything."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from ._control_plane import ControlPlane
from ._errors import SandboxError, UsageError
from ._file_mirror import FileMirror
from ._git_host import GitHost
from ._google import GoogleApis
from ._http import Response, serving
from ._processes import run
from ._toolchain import ensure_toolchain
from ._workspace import Workspace

# Variables by which a provider or CLI would find the user's real cluster, accounts or state.
_AMBIENT = (
    "KUBE",
    "HELM_",
    "GITHUB_",
    "GH_",
    "GOOGLE_",
    "GCLOUD_",
    "CLOUDSDK_",
    "TF_CLI_",
    "TF_TOKEN_",
    "TF_PLUGIN_",
)
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


class Sandbox:
    """A control plane, a GitHub stand-in and mirrors, on loopback, for the length of a ``with`` block.

    Args:
        mirror: A folder that holds ``https://host/path`` at ``host/path``.
        online: Download from the add-ons' public upstreams what the mirror lacks.
    """

    def __init__(self, *, mirror: str | os.PathLike[str] | None = None, online: bool = False) -> None:
        self._mirror_folders = [] if mirror is None else [Path(mirror).absolute()]
        self._online = online
        if mirror is not None and not Path(mirror).is_dir():
            raise UsageError(f"The mirror {mirror} is not a folder.")

    def __enter__(self) -> Self:
        self._toolchain = ensure_toolchain()
        with ExitStack() as cleanup:
            self._cleanup = cleanup
            self._folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="kube-addons-")))
            self._cluster = self._add_cluster()
            self._github = GitHost(self._folder / "github", cleanup)
            self._mirror = FileMirror(
                self._toolchain, [self._folder / "mirror", *self._mirror_folders], self._online, cleanup
            )
            self._google = GoogleApis(self._cluster.api, self._mirror, cleanup)
            self._proxy = cleanup.enter_context(serving(lambda request: Response(403, b"outside the sandbox\n")))
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def _add_cluster(self) -> ControlPlane:
        return ControlPlane(self._toolchain, self._new_folder("cluster") / "files", self._cleanup)

    def _new_folder(self, prefix: str) -> Path:
        return Path(tempfile.mkdtemp(prefix=f"{prefix}-", dir=self._folder))

    @property
    def environment(self) -> dict[str, str]:
        """The variables that point Terraform, kubectl, flux and the library at this sandbox."""
        return {
            "PATH": self._toolchain.search_path,
            "KUBECONFIG": str(self._cluster.kubeconfig),
            "TF_CLI_CONFIG_FILE": str(self._toolchain.cli_config),
            "KUBE_ADDONS_MIRROR": self._mirror.url,
            "GITHUB_BASE_URL": self._github.url,
            "GITHUB_OWNER": self._github.owner,
            "GITHUB_TOKEN": self._github.token,
            "GITHUB_SSH_HOST": self._github.ssh_host,
            "GITHUB_KNOWN_HOSTS": self._github.known_hosts,
            **self._google.environment,
            "HTTPS_PROXY": self._proxy,
            "HTTP_PROXY": self._proxy,
            "NO_PROXY": "127.0.0.1,localhost",
            "CHECKPOINT_DISABLE": "1",
        }

    def _command_environment(self) -> dict[str, str]:
        """The user's environment, less what leads to real systems, plus the sandbox's."""
        kept = {
            name: value
            for name, value in os.environ.items()
            if name == "KUBE_ADDONS_CACHE" or not (name.startswith(_AMBIENT) or name.upper() in _PROXIES)
        }
        return {**kept, **self.environment}

    def _sealed_environment(self) -> dict[str, str]:
        """Nothing of the user's: not even the home folder, where credentials lie."""
        home = self._folder / "home"
        home.mkdir(exist_ok=True)
        return {**self.environment, "HOME": str(home), "TMPDIR": str(home), "TF_IN_AUTOMATION": "1"}

    def run(self, *command: str | Path) -> str:
        """Run a program of the toolchain, such as ``kubectl``, against the sandbox, and return its output."""
        result = run(command, self._sealed_environment())
        if result.returncode:
            raise SandboxError(f"{command[0]} exited with {result.returncode}:\n{result.stdout}{result.stderr}")
        return result.stdout or result.stderr

    def workspace(self, *, tofu: bool = False) -> Workspace:
        """An empty Terraform working folder with throwaway state."""
        return Workspace(self._new_folder("workspace"), "tofu" if tofu else "terraform", self._sealed_environment())
