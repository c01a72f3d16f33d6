"""A chart as its files, by their paths from its folder."""

import io
import re
import tarfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from .._options.errors import ConfigError

Files = Mapping[str, bytes]

# Charts of Helm 2 list their dependencies in the second file.
_WITH_DEPENDENCIES = ("Chart.yaml", "requirements.yaml")
_ON_DISK = "file://"
_NAMES_IN_A_CRD = (rb"\n  group: \W?([-\w.]+)", rb"\n  names:(?:\r?\n   .*)*?\r?\n    kind: \W?(\w+)")


def files_of_archive(archive: bytes) -> Files:
    """It is empty if the archive cannot be read, which Helm then reports in its own words."""
    with suppress(OSError, EOFError, tarfile.TarError), tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {
            "/".join(parts): file.read()
            for member in tar
            if member.isfile() and ".." not in (parts := PurePosixPath(member.name).parts[1:])
            if parts and (file := tar.extractfile(member))
        }
    return {}


def files_of_folder(folder: Path) -> Files:
    rules = folder / ".helmignore"
    lines = [line.strip() for line in rules.read_text("utf-8-sig").splitlines()] if rules.is_file() else []
    # Helm reads the same file in the copy, so it is enough to leave out what it surely would.
    patterns = [] if any(line.startswith("!") for line in lines) else [line for line in lines if line[:1] not in "#"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in _walk(folder, folder, patterns)}


def with_dependencies_on_disk(folder: Path, above: tuple[Path, ...] = ()) -> Files:
    """With each ``file://`` dependency as it is now, in place of any older copy."""
    if folder.resolve() in above or not (folder / "Chart.yaml").is_file():
        raise ConfigError(f"the dependency {folder} is no chart's folder, or depends on itself.")
    files = dict(files_of_folder(folder))
    for name, repository in dependencies_of(files).items():
        if repository.startswith(_ON_DISK):
            older = rf"charts/{re.escape(name)}(?:/.*|-v?\d.*\.tgz)|(?:Chart|requirements)\.lock"
            files = {path: content for path, content in files.items() if not re.fullmatch(older, path)}
            inner = with_dependencies_on_disk(folder / repository.removeprefix(_ON_DISK), (*above, folder.resolve()))
            files |= {f"charts/{name}/{path}": content for path, content in inner.items()}
    # Helm looks in charts/ for a dependency that names no repository.
    listings = files.keys() & _WITH_DEPENDENCIES
    return files | {path: re.sub(rb"""file://[^\r\n"',}]*""", b"", files[path]) for path in listings}


def dependencies_of(files: Files) -> dict[str, str]:
    """By its name, the repository of each."""
    listed = (item for path in _WITH_DEPENDENCIES for item in mapping_in(files, path).get("dependencies") or ())
    return {str(item.get("name")): str(item.get("repository") or "") for item in listed if isinstance(item, dict)}


def mapping_in(files: Files, path: str) -> dict[str, Any]:
    """It is empty if the file holds none."""
    with suppress(yaml.YAMLError, ValueError):
        if isinstance(content := yaml.load(files.get(path, b""), yaml.CSafeLoader), dict):
            return content
    return {}


def kinds_defined_in(files: Files) -> Iterator[str]:
    """By the text of the CRDs, since only Helm can read a template as YAML."""
    for path, content in files.items():
        if path.endswith(".tgz"):
            yield from kinds_defined_in(files_of_archive(content))
        elif b"CustomResourceDefinition" in content:
            for document in content.split(b"\n---"):
                group, kind = (re.search(pattern, document) for pattern in _NAMES_IN_A_CRD)
                if group and kind:
                    yield f"{group[1].decode()}/{kind[1].decode()}"


def without_schemas(files: Files) -> Files:
    """Without the schema of the chart's values, or that of any sub-chart."""
    result: dict[str, bytes] = {}
    for path, content in files.items():
        if re.fullmatch(r"(?:charts/[^/]+/)*charts/[^/]+\.tgz", path):
            inner = without_schemas(files_of_archive(content))
            result |= {f"{path.removesuffix('.tgz')}/{name}": text for name, text in inner.items()}
        elif not re.fullmatch(r"(?:charts/[^/]+/)*values\.schema\.json", path):
            result[path] = content
    return result


def _walk(root: Path, folder: Path, patterns: list[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.name in (".git", ".DS_Store") or any(_is_ignored(root, path, pattern) for pattern in patterns):
            continue
        if path.is_dir():
            yield from _walk(root, path, patterns)
        elif path.is_file():
            yield path


def _is_ignored(root: Path, path: Path, pattern: str) -> bool:
    if pattern.endswith("/") and not path.is_dir():
        return False
    parts = path.relative_to(root).parts if "/" in pattern.rstrip("/") else (path.name,)
    wanted = pattern.strip("/").split("/")
    return len(parts) == len(wanted) and all(map(fnmatchcase, parts, wanted))
