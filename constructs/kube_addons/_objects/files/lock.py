"""The lock file, which has the address and checksum of each upstream file, and the folder of copies beside it."""

import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..._options.errors import ConfigError
from ..._options.mappings import present

LOCK_FILE = "lock.json"
COMMAND = "kube-addons vendor"
_CREDENTIAL = re.compile(
    r"(?i)([?&][^=&]*(?:auth|credential|key|passw|secret|sig|token)[^=&]*=)(?!\$\{|sha256:)([^&]+)"
)


@dataclass(frozen=True, order=True)
class Upstream:
    """One file: a manifest, or with a version a chart's archive or its provenance file."""

    url: str
    version: str = ""
    provenance: bool = False

    @property
    def path(self) -> PurePosixPath:
        """Within the folder, which no URL can lead out of."""
        rest = self.url.split("://", 1)[-1].partition("?")[0].split("/")
        parts = [re.sub(r"^\W|[^-\w.+]", "_", part, flags=re.ASCII) for part in (*rest, self.version) if part]
        name = f"{parts[-2]}-{parts[-1]}.tgz{'.prov' * self.provenance}" if self.version else parts.pop()
        # Two URLs may have come to the same parts, and one's file may be the other's folder.
        return PurePosixPath(*parts, sha256_of(f"{self.url} {self.version}".encode())[:8], name)

    def __str__(self) -> str:
        return " ".join(filter(None, (without_credentials(self.url), self.version, "(provenance)" * self.provenance)))


def without_credentials(url: str) -> str:
    """With a digest in place of each value in the query that may be a credential."""
    return _CREDENTIAL.sub(lambda found: f"{found[1]}sha256:{sha256_of(found[2].encode())[:12]}", url)


def folder_in(project: Path) -> Path:
    return project / "vendor/kube-addons"


def sha256_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def read_lock(folder: Path) -> dict[Upstream, str]:
    """The checksum of each file. It is empty if the folder has no lock."""
    path = folder / LOCK_FILE
    try:
        return {
            Upstream(str(entry["url"]), str(entry.get("version", "")), "provenance" in entry): str(entry["sha256"])
            for entry in (json.loads(path.read_bytes())["files"] if path.exists() else ())
        }
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ConfigError(f"{path} is not as `{COMMAND}` wrote it ({error}); restore it from Git.") from None


def write_lock(folder: Path, sums: Mapping[Upstream, str]) -> None:
    files = [
        present(url=item.url, version=item.version or None, provenance=item.provenance or None, sha256=sums[item])
        for item in sorted(sums)
    ]
    write_whole(folder / LOCK_FILE, json.dumps({"files": files}, indent=2).encode() + b"\n")


def write_whole(path: Path, content: bytes) -> None:
    """Another process sees the old file or the new one, and never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def problem_with(folder: Path, sums: Mapping[Upstream, str], upstream: Upstream) -> str | None:
    """Why the folder's copy cannot be used."""
    file = folder / upstream.path
    if upstream not in sums:
        return f"{upstream} is not vendored yet"
    if not file.is_file():
        return f"{file} is missing"
    if (found := sha256_of(file.read_bytes())) != sums[upstream]:
        return f"{file} has the SHA-256 checksum {found}, and the lock has {sums[upstream]}"
    return None
