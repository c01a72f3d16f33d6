"""Options that every Helm-based add-on takes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._kube.yaml.reader import read_documents, read_file
from .._kube.yaml.writer import Hold, to_yaml_template
from .._options import checks
from .._options.errors import ConfigError
from .._options.tokens import STRING_TOKEN, is_token
from .._terraform.templates import template

ValuesLayer = Mapping[str, Any] | str | Path
Values = ValuesLayer | Sequence[ValuesLayer]


@dataclass(frozen=True, kw_only=True)
class HelmOptions:
    """The flags of ``helm_release``, under its names."""

    timeout_seconds: int = 3600
    wait: bool = True
    atomic: bool = False
    cleanup_on_fail: bool = False
    dependency_update: bool = False
    disable_crd_hooks: bool = False
    disable_webhooks: bool = False
    """Turns Helm hooks off, a chart's clean uninstall included."""
    force_update: bool = False
    recreate_pods: bool = False
    render_subchart_notes: bool = True
    replace: bool = False
    reset_values: bool = False
    reuse_values: bool = False
    skip_crds: bool = False
    verify: bool = False

    def _arguments(self) -> dict[str, Any]:
        flags = dict(vars(self))
        checks.integer("timeout_seconds", flags.pop("timeout_seconds"), 1)
        for option, value in flags.items():
            if not is_token(value):
                checks.flag(option, value)
        if self.reset_values is True and self.reuse_values is True:
            raise ConfigError("reset_values and reuse_values exclude each other; keep one.")
        return {**flags, "timeout": self.timeout_seconds}


@dataclass(frozen=True)
class HelmChart:
    """Where a chart comes from."""

    _kind: str
    _location: str = field(repr=False)
    _name: str = ""
    _username: str | None = None
    _password: str | None = field(default=None, repr=False)

    @staticmethod
    def repository(url: str, name: str, *, username: str | None = None, password: str | None = None) -> "HelmChart":
        """A chart in an HTTP repository, through the mirror if one is set."""
        return HelmChart("repository", url, name, username, password)

    @staticmethod
    def oci(reference: str, *, username: str | None = None, password: str | None = None) -> "HelmChart":
        """A reference such as ``oci://registry/path/chart``. The add-on's version is its tag."""
        return HelmChart("oci", reference, "", username, password)

    @staticmethod
    def local(path: str | os.PathLike[str]) -> "HelmChart":
        """A folder or archive. The release is upgraded when the chart's own version changes."""
        return HelmChart("local", os.fspath(path) if isinstance(path, os.PathLike) else path)

    def _check(self) -> None:
        checks.instance("the chart's location", self._location, str)
        if self._kind == "repository":
            checks.url("the chart's repository", self._location, "https", "http")
            checks.matches("the chart's name", self._name, r"[-\w.]+", "a name such as 'tigera-operator'")
        elif self._kind == "oci":
            allowed = "'oci://registry/path/chart', with no tag"
            checks.matches("the chart's reference", self._location, r"oci://[^/@\s]+(?:/[-\w.]+)+", allowed)
        elif not is_token(self._location) and not (self._location and Path(self._location).expanduser().exists()):
            checks.refuse("the chart's path", self._location, "a folder or archive that exists")
        if (self._username is None) != (self._password is None):
            raise ConfigError("the chart's username and password go together; pass both.")
        if self._password is not None:
            checks.secret("the chart's password", self._password)


def values_templates(values: Values | None, hold: Hold) -> list[str]:
    """One YAML template for each layer. Helm merges them, and later ones win."""
    if values is None:
        return []
    if isinstance(values, list | tuple):
        checks.known("values", values, "its layers are read at synth")
        return [layer for item in values for layer in values_templates(item, hold)]
    if isinstance(values, str) and STRING_TOKEN.fullmatch(values):
        return [template(values)]
    if not isinstance(values, str | Path):
        if not is_token(values):
            checks.instance("values", values, Mapping, str, Path)
        return [to_yaml_template(values, hold)]
    documents = (
        read_documents(values, "values") if isinstance(values, str) else read_documents(read_file(values), str(values))
    )
    for document in documents:
        if not isinstance(document.value, dict):
            raise ConfigError(f"{document.origin}: Helm values are a mapping; to name a file, pass a pathlib.Path.")
    return [to_yaml_template(document.value, hold) for document in documents]
