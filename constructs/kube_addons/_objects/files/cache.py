"""The user's cache, which all projects share. A file in it is named after its checksum."""

import os
from pathlib import Path

from .lock import sha256_of, write_whole


def cache_folder() -> Path:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("KUBE_ADDONS_CACHE") or user_cache / "kube-addons").absolute()


def files_folder() -> Path:
    """Only its owner may enter it, since a manifest may hold a Secret."""
    folder = cache_folder() / "files"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _name(sha256: str, hidden_address: str | None) -> str:
    """A file from an address that the lock does not show is known to come from that one address alone."""
    return sha256 if hidden_address is None else sha256_of(f"{sha256} {hidden_address}".encode())


def cached(sha256: str, hidden_address: str | None = None) -> bytes | None:
    """A damaged file counts as missing."""
    file = cache_folder() / "files" / _name(sha256, hidden_address)
    return content if file.is_file() and sha256_of(content := file.read_bytes()) == sha256 else None


def add_to_cache(content: bytes, hidden_address: str | None) -> None:
    for address in {None, hidden_address}:
        write_whole(files_folder() / _name(sha256_of(content), address), content)
