"""Installs the programs and providers that the sandbox runs, once per user."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .._objects.files.cache import cache_folder
from .._objects.files.conda import install_from_conda_forge
from .._objects.files.helm import HELM_PACKAGE
from .._options.errors import ConfigError
from ._errors import SandboxError

CDKTF_CLI_VERSION = "0.21.0"
PROVIDERS = {
    "alekc/kubectl": "2.1.3",
    "gitlabhq/gitlab": "16.4.1",
    "hashicorp/google": "7.33.0",
    "hashicorp/helm": "3.1.1",
    "hashicorp/http": "3.6.0",
    "hashicorp/kubernetes": "2.38.0",
    "hashicorp/random": "3.9.0",
    "hashicorp/tls": "4.1.0",
    "integrations/github": "5.45.0",
}
FLUX_VERSIONS = ("2.8.8", "2.8.3")
_PACKAGES = (
    "etcd=3.4.16",
    f"flux={FLUX_VERSIONS[0]}",
    "kubernetes-client=1.34.3",
    HELM_PACKAGE,
    "kubernetes-server=1.34.3",
    "kustomize=5.8.1",
    "nodejs=22",
    "openssh=10",
    "opentofu=1.11.5",
    "terraform=1.15.5",
    *(f"terraform-provider-{source.partition('/')[2]}={version}" for source, version in PROVIDERS.items()),
)
# This one program is all of Argo CD, and a variable chooses the part.
_ARGO_PACKAGES = ("argocd-cli=3.4.3", "redis-server=8")
# Only these go on PATH: the packages' dependencies would shadow the user's own openssl, clear and more.
_PROGRAMS = "etcd flux helm kube-apiserver kube-controller-manager kubectl kustomize node ssh ssh-keygen terraform tofu"
_REGISTRIES = ("registry.terraform.io", "registry.opentofu.org")


@dataclass(frozen=True)
class Toolchain:
    root: Path

    @property
    def bin(self) -> Path:
        return self.root / "bin"

    @property
    def search_path(self) -> str:
        """A ``PATH`` with the tools first, then this Python, then the user's."""
        return os.pathsep.join(map(str, (self.bin, Path(sys.executable).parent, os.environ.get("PATH", os.defpath))))

    @property
    def cli_config(self) -> Path:
        """A Terraform CLI configuration that takes providers from the toolchain alone."""
        return self.root / "terraform.rc"

    def flux(self, version: str) -> Path | None:
        """The CLI of that Flux version, if there is one."""
        program = self.root / f"flux-{version.removeprefix('v')}"
        return program if program.exists() else None


def ensure_toolchain() -> Toolchain:
    if sys.platform != "linux":
        raise SandboxError("The sandbox runs on Linux only.")
    import fcntl

    if not shutil.which("git"):
        raise SandboxError("The sandbox needs git on PATH.")
    cache = cache_folder()
    recipe = json.dumps([_PACKAGES, FLUX_VERSIONS, CDKTF_CLI_VERSION, _PROGRAMS])
    toolchain = Toolchain(cache / f"toolchain-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}")
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Written last, so an install that was cut short starts over.
        if not toolchain.cli_config.exists():
            shutil.rmtree(toolchain.root, ignore_errors=True)
            _install(toolchain, cache / "packages")
    return toolchain


def ensure_argo_cd() -> Path:
    """The folder of Argo CD's programs. They take 300 MB, so they are installed only for an app that has them."""
    import fcntl

    cache = cache_folder()
    prefix = cache / f"argo-cd-{hashlib.sha256(json.dumps(_ARGO_PACKAGES).encode()).hexdigest()[:12]}"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "installed").exists():
            shutil.rmtree(prefix, ignore_errors=True)
            _say(f"Installing Argo CD and Redis into {prefix} (once)")
            _install_conda(_ARGO_PACKAGES, prefix, cache / "packages")
            (prefix / "installed").touch()
    return prefix / "bin"


def _install(toolchain: Toolchain, package_cache: Path) -> None:
    root, prefix = toolchain.root, toolchain.root / "conda"
    _say(f"Installing the toolchain into {root} (once; about 3 GB)")
    _say("[1/3] Terraform, OpenTofu, providers, Node and the control plane, from conda-forge")
    _install_conda(_PACKAGES, prefix, package_cache)
    toolchain.bin.mkdir()
    for program in _PROGRAMS.split():
        (toolchain.bin / program).symlink_to(prefix / "bin" / program)
    _say("[2/3] The flux CLIs")
    (root / f"flux-{FLUX_VERSIONS[0]}").symlink_to(prefix / "bin/flux")
    for version in FLUX_VERSIONS[1:]:
        _install_conda((f"flux={version}",), root / f"conda-flux-{version}", package_cache)
        (root / f"flux-{version}").symlink_to(root / f"conda-flux-{version}/bin/flux")
    _say("[3/3] cdktf-cli, from npm")
    _install_cdktf(toolchain, prefix)
    mirror = root / "providers"
    for registry in _REGISTRIES:
        for source, version in PROVIDERS.items():
            # conda-forge files every provider under hashicorp/.
            unpacked = prefix / "plugins" / _REGISTRIES[0] / "hashicorp" / source.partition("/")[2] / version
            shutil.copytree(unpacked, mirror / registry / source / version, copy_function=os.symlink)
    toolchain.cli_config.write_text(
        "disable_checkpoint = true\n"
        f"provider_installation {{\n  filesystem_mirror {{\n    path = {json.dumps(str(mirror))}\n  }}\n}}\n"
    )


def _install_conda(packages: tuple[str, ...], prefix: Path, package_cache: Path) -> None:
    try:
        install_from_conda_forge(packages, prefix, package_cache)
    except ConfigError as error:
        raise SandboxError(str(error)) from None


def _install_cdktf(toolchain: Toolchain, prefix: Path) -> None:
    folder = toolchain.root / "npm"
    folder.mkdir()
    (folder / "package.json").write_text(json.dumps({"dependencies": {"cdktf-cli": CDKTF_CLI_VERSION}}))
    result = subprocess.run(
        [prefix / "bin/npm", "install", "--no-audit", "--no-fund", "--no-update-notifier"],
        cwd=folder,
        env={**os.environ, "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"},
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise SandboxError(f"Could not install cdktf-cli:\n{result.stderr}")
    (toolchain.bin / "cdktf").symlink_to(folder / "node_modules/cdktf-cli/bundle/bin/cdktf")


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
