"""The places from which a chart can come."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from .._objects.files.chart_metadata import read_metadata
from .._options import checks
from .._options.errors import ConfigError
from .._options.kinds import AnyText, Secret
from .._options.tokens import is_token


class HelmChart:
    """Where a chart comes from. Synth downloads a remote one, and locks its checksum.

    Example::

        HelmChart.repository("https://stefanprodan.github.io/podinfo", "podinfo")
    """

    @staticmethod
    def repository(url: str, name: str, *, username: str | None = None, password: str | None = None) -> "HelmChart":
        """The chart of that ``name`` in the HTTP repository at ``url``. Synth signs in with the ``username`` and
        ``password``, which are in no stack or lock.
        """
        return RepositoryChart(url, name, username=username, password=password)

    @staticmethod
    def oci(
        reference: str, *, username: str | None = None, password: str | None = None, mirror: bool = False
    ) -> "HelmChart":
        """A chart in a registry. The add-on's version is its tag.

        Args:
            reference: An address such as ``oci://registry/path/chart``.
            username: The user for the registry. With none, synth uses your own ``helm registry login``.
            password: That user's password, which is in no stack or lock.
            mirror: If a mirror is set, read the chart from ``<mirror>/registry/path/chart-<version>.tgz``.
        """
        return OciChart(reference, mirror, username=username, password=password)

    @staticmethod
    def local(path: str | os.PathLike[str]) -> "HelmChart":
        """A folder or archive, which synth copies beside the stack. The release is upgraded when a file changes."""
        return LocalChart(os.fspath(path) if isinstance(path, os.PathLike) else path)


@dataclass(frozen=True)
class Chart(HelmChart, ABC):
    """The base of every kind of HelmChart."""

    location: AnyText = field(repr=False)
    username: str | None = field(default=None, kw_only=True)
    password: Secret | None = field(default=None, kw_only=True, repr=False)

    def _check_together(self) -> None:
        self._check_location()
        checks.both_or_neither(username=self.username, password=self.password)

    def check_version(self, version: str | None) -> None:
        if version is None:
            raise ConfigError("version is missing; pass the chart's, such as '1.2.3'. Only a local chart needs none.")
        checks.matches("version", version, r"v?\d+\.\d+\.\d+(?:[-+][-+\w.]+)?", "an exact version such as '1.2.3'")

    @abstractmethod
    def _check_location(self) -> None: ...

    @abstractmethod
    def name_at_synth(self) -> str: ...


@dataclass(frozen=True)
class RepositoryChart(Chart):
    name: Annotated[str, r"[-\w.]+", "a name such as 'tigera-operator'"]

    def _check_location(self) -> None:
        if self.location.startswith("oci://"):
            raise ConfigError("the chart's repository is an OCI registry; use HelmChart.oci('oci://host/path/chart').")
        checks.url("the chart's repository", self.location, "https", "http")

    def name_at_synth(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        folder, mark, query = self.location.partition("?")
        return f"{folder.rstrip('/')}/{self.name}{mark}{query}"


@dataclass(frozen=True)
class OciChart(Chart):
    mirror: bool

    def _check_location(self) -> None:
        allowed = "'oci://registry/path/chart', with no tag"
        checks.matches("the chart's reference", self.location, r"oci://[^/@\s]+(?:/[-\w.]+)+", allowed)

    def name_at_synth(self) -> str:
        return self.location.rpartition("/")[2]

    @property
    def url(self) -> str:
        return self.location


class LocalChart(Chart):
    @property
    def path(self) -> Path:
        return Path(os.path.abspath(os.path.expanduser(self.location)))

    def _check_location(self) -> None:
        if not is_token(self.location) and not (self.location and self.path.exists()):
            checks.refuse("the chart's path", self.location, "a folder or archive that exists")

    def check_version(self, version: str | None) -> None:
        if version is not None:
            super().check_version(version)

    def name_at_synth(self) -> str:
        return "" if is_token(self.location) else read_metadata(self.path).name
